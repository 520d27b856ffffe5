"""Typer's help and usage errors, in Chinese."""

import inspect
from collections.abc import Iterator
from typing import Any

import typer
from typer._click.exceptions import (
    BadOptionUsage,
    BadParameter,
    MissingParameter,
    NoArgsIsHelpError,
    NoSuchOption,
    UsageError,
)

from kesou.messages import Message, inform, translated


def run_in_chinese(app: typer.Typer) -> int:
    """Returns the exit status."""
    command = typer.main.get_command(app)
    for owner, attribute, text in help_texts(command):
        setattr(owner, attribute, translated(Message(text)))
    try:
        return int(command.main(prog_name="kesou", standalone_mode=False) or 0)
    except NoArgsIsHelpError as error:
        error.show()
    except UsageError as error:
        path = error.ctx.command_path if error.ctx else "kesou"
        inform(Message("kesou: {0} `{1} --help` shows how it is used.", _fault(error), path))
    except typer.Abort:
        return 1
    return UsageError.exit_code


def help_texts(command: Any) -> Iterator[tuple[object, str, str]]:
    """Each text in the help of a command and its subcommands, after the object and the attribute that hold it."""
    text = inspect.cleandoc(command.help)
    yield command, "short_help", text.partition("\n")[0]
    yield command, "help", text
    for parameter in command.params:
        for attribute in ("help", "show_default"):
            if isinstance(text := getattr(parameter, attribute), str):
                yield parameter, attribute, text
    for member in getattr(command, "commands", {}).values():
        yield from help_texts(member)


def _fault(error: UsageError) -> str:
    if isinstance(error, NoSuchOption):
        hint = Message(" Did you mean {0}?", " / ".join(error.possibilities)) if error.possibilities else ""
        return Message("There is no option {0}.{1}", error.option_name, hint)
    if isinstance(error, BadOptionUsage):
        return Message("{0} lacks its value, or takes none.", error.option_name)
    if isinstance(error, BadParameter) and error.param:
        if isinstance(error, MissingParameter):
            return Message("{0} is missing.", error.param.get_error_hint())
        return Message("The value of {0} is wrong.", error.param.get_error_hint())
    if hasattr(error.cmd, "commands"):
        return Message("There is no such command.")
    return Message("There are too many arguments. Put one that holds a space in quotes.")
