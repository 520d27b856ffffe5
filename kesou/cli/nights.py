"""The nights of `kesou serve --schedule`: `kesou schedule` in a child process, which alone lowers its priority."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from subprocess import DEVNULL

from kesou.messages import Message
from kesou.processes import STOP_SECONDS, die_with_parent, start_child, stop_child
from kesou.storage.errors import KesouError
from kesou.storage.workspace import Workspace


@contextmanager
def running_nights(workspace: Workspace, port: int) -> Iterator[Callable[[], None]]:
    """Yields a check that raises once they have ended, for whatever cause."""
    overrides = (f"--set={override}" for override in workspace.overrides)
    child = start_child(__name__, "schedule", "-w", workspace.root, "--port", port, *overrides, stdin=DEVNULL)

    def check() -> None:
        if (status := child.poll()) is not None:
            raise KesouError(
                Message("The nightly runs have stopped (status {0}), so the page stops too. Start it again.", status)
            )

    try:
        yield check
    finally:
        stop_child(child, STOP_SECONDS)


if __name__ == "__main__":
    from kesou.cli import main

    die_with_parent(stop=partial(os.kill, os.getpid(), signal.SIGTERM))
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    main()
