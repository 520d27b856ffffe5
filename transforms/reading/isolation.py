"""Calls in a child process, so that a crash, a hang or a flood of memory costs one file.

The kernel enforces the limits, since native code may never give the interpreter a turn. Children are started on
demand, one for each concurrent caller, and are reused until they have been idle for a while. This is `subprocess`
because daemonic workers, such as Dask's, may not use `multiprocessing`.
"""

import atexit
import contextlib
import fcntl
import gc
import os
import pkgutil
import resource
import signal
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import IO, NamedTuple, TypeVar, get_type_hints

import msgspec

from kesou.messages import Message
from kesou.processes import die_with_parent, give_way, start_child
from kesou.storage.errors import KesouError
from kesou.storage.reasons import Reason
from kesou.transforms.reading.document import TimedOutError, UnreadableError

# A child with the OCR models holds 600 MB, and takes two seconds to start again.
IDLE_SECONDS = 60

_LENGTH_BYTES = 8
_SECONDS = struct.Struct("dd")
_PIPE_BYTES = 2**20
_OBJECTS_A_COLLECTION = 20_000  # more than most pages make, so that they are freed before the collector visits them

T = TypeVar("T")


class CrashedError(UnreadableError):
    """The child died or ran out of memory, twice."""


class Limits(NamedTuple):
    # The time that counts is the processor's, so that a busy machine reads the same files as an idle one.
    cpu_seconds: float = 20
    wall_seconds: float = 300
    megabytes: int = 1536


LIMITS = Limits()


class _Child:
    def __init__(self, function: str, megabytes: int, gives_way: bool) -> None:
        self.last_used = time.monotonic()
        self._closed = threading.Event()
        self.process = start_child(
            __name__,
            function,
            megabytes,
            int(gives_way),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OMP_NUM_THREADS": "1"},
        )
        assert self.process.stdin and self.process.stdout
        self.requests, self.answers = self.process.stdin, self.process.stdout
        if sys.platform == "linux":
            with contextlib.suppress(PermissionError):
                for pipe in (self.requests, self.answers):
                    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        if _receive(self.answers) is None:
            self.close()
            raise KesouError(
                Message("The process that reads files did not start. Check free memory, or reinstall Kesou.")
            )

    def call(self, request: bytes, limits: Limits) -> bytes | None:
        """The answer, or None if the child died."""
        try:
            self.requests.write(_SECONDS.pack(limits.cpu_seconds, limits.wall_seconds))
            _send(self.requests, request)
        except BrokenPipeError:
            return None
        answer = _receive(self.answers)
        self.last_used = time.monotonic()
        return answer

    def close_when_idle(self, idle: list["_Child"]) -> None:
        while not self._closed.wait(IDLE_SECONDS / 10):
            if time.monotonic() - self.last_used > IDLE_SECONDS:
                # It is not in the list while a caller has it.
                with contextlib.suppress(ValueError):
                    idle.remove(self)
                    self.close()

    def close(self) -> None:
        self._closed.set()
        self.process.kill()
        self.process.wait()
        for pipe in (self.requests, self.answers):
            with contextlib.suppress(BrokenPipeError):
                pipe.close()


_idle: dict[tuple[str, int, bool], list[_Child]] = {}
os.register_at_fork(after_in_child=_idle.clear)
_gives_way = ContextVar("gives_way", default=False)


def background_thread(name: str) -> ThreadPoolExecutor:
    """A thread whose children run at a low priority, so that a server's searches come first."""
    return ThreadPoolExecutor(1, name, initializer=_gives_way.set, initargs=(True,))


def call_isolated(function: str, request: bytes, limits: Limits = LIMITS) -> bytes:
    """Call `module:function`, from bytes to bytes. Raises `UnreadableError` if it dies or passes a limit."""
    idle = _idle.setdefault((function, limits.megabytes, _gives_way.get()), [])
    # A second try in a new child keeps a file from being blamed for a kill from outside or an earlier file's leak.
    for may_reuse in (True, False):
        child = (may_reuse and _take(idle)) or _start(function, limits.megabytes, idle)
        answer = None
        try:
            answer = child.call(request, limits)
        finally:
            if answer is None:
                child.close()
        if answer is not None:
            idle.append(child)
            return answer
        if child.process.returncode in (-signal.SIGPROF, -signal.SIGALRM):
            raise TimedOutError(Reason.TIMED_OUT.of(f"{limits.cpu_seconds:g}"))
    raise CrashedError(Reason.READER_CRASHED.of(limits.megabytes))


def run_isolated(function: Callable[..., T], *arguments: object, limits: Limits = LIMITS) -> T:
    """The same for a module's function, with plain values as arguments. Its `UnreadableError` is raised here."""
    request = msgspec.msgpack.encode((f"{function.__module__}:{function.__name__}", arguments))
    value, failure = msgspec.msgpack.decode(call_isolated(f"{__name__}:_run", request, limits))
    if failure:
        raise UnreadableError(*failure)
    result: T = msgspec.convert(value, get_type_hints(function)["return"])
    return result


def _run(request: bytes) -> bytes:
    function, arguments = msgspec.msgpack.decode(request)
    try:
        return msgspec.msgpack.encode((pkgutil.resolve_name(function)(*arguments), None))
    except UnreadableError as error:
        return msgspec.msgpack.encode((None, error.args))


@atexit.register
def stop_children() -> None:
    for idle in list(_idle.values()):
        while child := _take(idle):
            child.close()


def _start(function: str, megabytes: int, idle: list[_Child]) -> _Child:
    child = _Child(function, megabytes, _gives_way.get())
    threading.Thread(target=child.close_when_idle, args=[idle], name="idle reader", daemon=True).start()
    return child


def _take(idle: list[_Child]) -> _Child | None:
    try:
        return idle.pop()
    except IndexError:
        return None


def _send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(_LENGTH_BYTES))
    pipe.write(message)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes | None:
    if len(prefix := pipe.read(_LENGTH_BYTES)) < _LENGTH_BYTES:
        return None
    message = pipe.read(length := int.from_bytes(prefix))
    return message if len(message) == length else None


def _serve(function: str, megabytes: int) -> None:
    # What a library prints must not reach the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    for fatal in (signal.SIGPROF, signal.SIGALRM):
        signal.signal(fatal, signal.SIG_DFL)
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    call = pkgutil.resolve_name(function)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # It fails only where a stricter limit holds already, or the system has none.
    with contextlib.suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)
    gc.freeze()
    _send(answers, b"")
    requests = sys.stdin.buffer
    while (seconds := requests.read(_SECONDS.size)) and (request := _receive(requests)) is not None:
        for timer, limit in zip((signal.ITIMER_PROF, signal.ITIMER_REAL), _SECONDS.unpack(seconds), strict=True):
            signal.setitimer(timer, limit)
        answer = call(request)
        signal.setitimer(signal.ITIMER_REAL, 0)
        _send(answers, answer)


if __name__ == "__main__":
    die_with_parent()
    if int(sys.argv[3]):
        give_way()
    _serve(sys.argv[1], int(sys.argv[2]))
