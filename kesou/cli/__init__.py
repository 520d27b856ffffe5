"""The `kesou` command. Commands import what they need when they run, so that each starts quickly."""

import atexit
import gc
import os
import sys
from contextlib import ExitStack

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
from kesou.cli.chinese import run_in_chinese
from kesou.cli.output import printable
from kesou.messages import Message, follow_locale, system_words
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


def main() -> None:
    # Before NumPy is imported. Our matrices are small, and on a busy machine these threads spin for minutes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # cron and systemd may start us with no locale.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    # Registered before the libraries' handlers, so it runs after them.
    atexit.register((at_last := ExitStack()).close)
    try:
        sys.exit(run_in_chinese(app) if follow_locale() else app())
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (KesouError, OSError) as error:
        file = getattr(error, "filename", None)
        sys.exit(f"kesou: {printable(Message('{0}: {1}', file, system_words(error)) if file else str(error))}")
    finally:
        # Spares the exit a last collection of every object, which takes longer than some commands do.
        gc.freeze()
        if "prefect" in sys.modules:
            from kesou.processes import EXIT_SECONDS, exit_now, exit_within

            code = getattr(sys.exception(), "code", 1) or 0
            exit_within(EXIT_SECONDS, status := code if isinstance(code, int) else 1)
            at_last.callback(exit_now, status)  # to take its modules apart would cost a tenth of a second
