"""The `kesou` command. Commands import what they need when they run, so that each starts quickly."""

import gc
import inspect
import os
import sys

import typer

from kesou.cli import (
    access,
    courses,
    erasing,
    operations,
    pipeline,
    searching,
    serving,
    sites,
    tables,
    words,
    worksheets,
)
from kesou.messages import Message, follow_locale, translated
from kesou.storage.errors import KesouError

app = typer.Typer(
    help="Kesou (课搜): a topical search engine for Chinese teaching material.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for commands in (pipeline, searching, serving, tables, worksheets, sites, erasing, access, operations, courses, words):
    app.add_typer(commands.app)


def _translate_summaries(group: typer.Typer) -> None:
    """The first line of each command's help."""
    if isinstance(group.info.help, str):
        group.info.help = translated(Message(group.info.help))
    for command in group.registered_commands:
        summary, _, rest = (inspect.getdoc(command.callback) or "").partition("\n")
        command.short_help = translated(Message(summary))
        command.help = f"{command.short_help}\n{rest}"
    for member in group.registered_groups:
        if member.typer_instance:
            _translate_summaries(member.typer_instance)


def main() -> None:
    # Before NumPy is imported. Our matrices are small, and on a busy machine these threads spin for minutes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # cron and systemd may start us with no locale.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    if follow_locale():
        _translate_summaries(app)
    try:
        app()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (KesouError, OSError) as error:
        from kesou.cli.output import printable

        sys.exit(f"kesou: {printable(str(error))}")
    finally:
        # Spares the exit a last collection of every object, which takes longer than some commands do.
        gc.freeze()
        if "prefect" in sys.modules:
            from kesou.processes import EXIT_SECONDS, exit_within

            exit_within(EXIT_SECONDS, int(bool(getattr(sys.exception(), "code", 1))))
