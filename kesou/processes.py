"""Starting child processes that cannot outlive their parent, and setting up a process that is wholly ours."""

import fcntl
import gc
import os
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

NICENESS = 10
# How long a child that was asked to stop may take to save its work.
GRACE_SECONDS = 10
STOP_SECONDS = GRACE_SECONDS + 3
# How long libraries may take to flush their queues at exit.
EXIT_SECONDS = 5
_PIPE_VARIABLE = "KESOU_PARENT_PIPE"
# Libraries import these if they can, which takes over a second: jsonschema's checks of URLs, and httpx's command.
_UNUSED_EXTRAS = ("rfc3987_syntax", "rfc3986_validator", "httpx._main")
_opening = threading.Lock()


def trim_startup() -> None:
    for module in _UNUSED_EXTRAS:
        sys.modules.setdefault(module, None)  # type: ignore[arg-type]
    # Imports make many objects and no garbage, so the collector need not run so often.
    gc.set_threshold(100_000)


def spare_pandas() -> None:
    """pyarrow looks for pandas as it makes its first array, and imports it if it is found. No run uses it."""
    import pyarrow as pa

    class Hidden:
        def find_spec(self, name: str, *_: object) -> None:
            if name == "pandas":
                raise ModuleNotFoundError(name)

    sys.meta_path.insert(0, hidden := Hidden())
    pa.array([])
    sys.meta_path.remove(hidden)


def give_way() -> None:
    """A teacher's search comes before a run on the same machine. Child processes inherit this."""
    os.nice(NICENESS)


def exit_now(status: int) -> None:
    with suppress(OSError, ValueError):
        sys.stdout.flush()
    os._exit(status)


def exit_within(seconds: float, status: int) -> None:
    """For a process whose work is over: Prefect's threads would keep it alive for minutes if their server has gone."""
    timer = threading.Timer(seconds, exit_now, [status])
    timer.daemon = True
    timer.start()


@contextmanager
def stopped_by_signal() -> Iterator[None]:
    """For a service: Ctrl-C, SIGTERM or a hangup unwinds the block once, and the process ends within `STOP_SECONDS`."""
    signals = [signal.SIGINT, signal.SIGTERM]
    # Under nohup a hangup is to be ignored.
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signals.append(signal.SIGHUP)

    def stop(*_: object) -> None:
        for number in signals:
            signal.signal(number, lambda *_: None)
        exit_within(STOP_SECONDS, 0)
        raise KeyboardInterrupt

    for number in signals:
        signal.signal(number, stop)
    with suppress(KeyboardInterrupt):
        yield


def parent_pipe() -> "Connection":
    """The reading end of a pipe that closes when this process ends. A process pool hands it to `die_with_parent`."""
    # Two threads would each open one, and the child that got the pipe that is not kept would end at once.
    with _opening:
        return _pipe()[0]


@cache
def _pipe() -> "tuple[Connection, Connection]":
    from multiprocessing import Pipe

    return Pipe(duplex=False)


def start_child(
    module: str, *arguments: object, env: Mapping[str, str] | None = None, pass_fds: Sequence[int] = (), **options: Any
) -> "subprocess.Popen[bytes]":
    """Run a module that begins with `die_with_parent()`. `env` adds to our environment; `options` are Popen's."""
    pipe = parent_pipe().fileno()
    return subprocess.Popen(
        # -P keeps a workspace's own files, should it be the current folder, from being imported.
        [sys.executable, "-P", "-m", module, *map(str, arguments)],
        env={**os.environ, **(env or {}), _PIPE_VARIABLE: str(pipe)},
        pass_fds=[pipe, *pass_fds],
        # Ctrl-C is for the parent, which stops its children in order.
        # A session of its own would do that too, but Linux would then share out CPU time whatever its niceness.
        process_group=0,
        **options,
    )


def stop_child(child: "subprocess.Popen[bytes]", seconds: float = GRACE_SECONDS) -> None:
    child.terminate()
    with suppress(subprocess.TimeoutExpired):
        child.wait(seconds)
    child.kill()
    child.wait()


def die_with_parent(pipe: "Connection | None" = None, stop: Callable[[], None] | None = None) -> None:
    """End this process when its parent has gone. Call it from the main thread.

    A child with work to save gives `stop`. That is called when the parent has gone or on SIGTERM, possibly in another
    thread, and the process is killed `GRACE_SECONDS` later if it has not exited.
    """
    inherited = os.dup(pipe.fileno()) if pipe else int(os.environ.pop(_PIPE_VARIABLE))

    def leave(*_: object) -> None:
        if not stop:
            os._exit(1)
        signal.alarm(signal.alarm(0) or GRACE_SECONDS)
        stop()

    def watch() -> None:
        closing = select.poll()
        closing.register(inherited, select.POLLIN)
        closing.poll()
        leave()

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if stop:
        signal.signal(signal.SIGTERM, leave)
    elif sys.platform == "linux":
        # Native code may never give the thread a turn; the closing pipe's SIGIO needs none. The pipe is opened anew,
        # since siblings share the inherited end and an open file signals only one process.
        own = os.open(f"/proc/self/fd/{inherited}", os.O_RDONLY | os.O_NONBLOCK)
        signal.signal(signal.SIGIO, signal.SIG_DFL)
        fcntl.fcntl(own, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(own, fcntl.F_SETFL, os.O_ASYNC)
    threading.Thread(target=watch, daemon=True).start()
