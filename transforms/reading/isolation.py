"""Calls in a child process, so that a crash, a hang or a flood of memory costs one file.

The kernel enforces the limits, since native code may never give the interpreter a turn. Children are started on
demand, one for each concurrent caller, and are reused. This is `subprocess` because daemonic workers, such as
Dask's, may not use `multiprocessing`.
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
from typing import IO, NamedTuple

from kesou.processes import die_with_parent, start_child
from kesou.storage.errors import KesouError
from kesou.transforms.reading.document import TimedOutError, UnreadableError

_LENGTH_BYTES = 8
_SECONDS = struct.Struct("dd")
_PIPE_BYTES = 2**20


class Limits(NamedTuple):
    # The time that counts is the processor's, so that a busy machine reads the same files as an idle one.
    cpu_seconds: float = 20
    wall_seconds: float = 300
    megabytes: int = 1536


LIMITS = Limits()


class _Child:
    def __init__(self, function: str, megabytes: int) -> None:
        self.process = start_child(
            __name__,
            function,
            megabytes,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OMP_NUM_THREADS": "1"},
        )
        assert self.process.stdin and self.process.stdout
        self.requests, self.answers = self.process.stdin, self.process.stdout
        if sys.platform == "linux":
            with contextlib.suppress(PermissionError):
                fcntl.fcntl(self.requests, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        if _receive(self.answers) is None:
            self.close()
            raise KesouError("The process that reads files did not start. Check free memory, or reinstall Kesou.")

    def call(self, request: bytes, limits: Limits) -> bytes | None:
        """The answer, or None if the child died."""
        try:
            self.requests.write(_SECONDS.pack(limits.cpu_seconds, limits.wall_seconds))
            _send(self.requests, request)
        except BrokenPipeError:
            return None
        return _receive(self.answers)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        for pipe in (self.requests, self.answers):
            with contextlib.suppress(BrokenPipeError):
                pipe.close()


_idle: dict[tuple[str, int], list[_Child]] = {}
os.register_at_fork(after_in_child=_idle.clear)


def call_isolated(function: str, request: bytes, limits: Limits = LIMITS) -> bytes:
    """Call `module:function`, from bytes to bytes. Raises `UnreadableError` if it dies or passes a limit."""
    idle = _idle.setdefault((function, limits.megabytes), [])
    # A second try in a new child keeps a file from being blamed for a kill from outside or an earlier file's leak.
    for may_reuse in (True, False):
        child = (may_reuse and _take(idle)) or _Child(function, limits.megabytes)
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
            raise TimedOutError(f"took more than {limits.cpu_seconds:g} seconds to read")
    raise UnreadableError(f"crashed its reader, or needs more than {limits.megabytes} MB of memory")


@atexit.register
def stop_children() -> None:
    for idle in list(_idle.values()):
        while child := _take(idle):
            child.close()


def _take(idle: list[_Child]) -> _Child | None:
    try:
        return idle.pop()
    except IndexError:
        return None


def _send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(_LENGTH_BYTES) + message)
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
    _serve(sys.argv[1], int(sys.argv[2]))
