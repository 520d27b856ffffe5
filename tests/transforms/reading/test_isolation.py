import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from kesou.processes import NICENESS
from kesou.storage.errors import KesouError
from kesou.storage.reasons import Reason
from kesou.transforms.reading import isolation
from kesou.transforms.reading.document import Document, UnreadableError
from kesou.transforms.reading.extract import read_document, start_reader
from kesou.transforms.reading.isolation import Limits, call_isolated, run_isolated
from kesou.transforms.reading.picture_files import read_picture_file
from support.sample_pictures import CONE_PROBLEM, encoded

READER = "support.misbehaving_reader:answer"


def wait_until(condition):
    deadline = time.monotonic() + 15
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("fault", "limits", "reason"),
    [
        (b"crash", Limits(), Reason.READER_CRASHED.of(1536)),
        (b"flood", Limits(megabytes=300), Reason.READER_CRASHED.of(300)),
        (b"spin", Limits(cpu_seconds=0.2), Reason.TIMED_OUT.of(0.2)),
        (b"sleep", Limits(wall_seconds=1), Reason.TIMED_OUT.of(20)),
    ],
)
def test_a_failing_reader_costs_one_call(fault, limits, reason):
    with pytest.raises(UnreadableError, match=reason):
        call_isolated(READER, fault, limits)
    assert int(call_isolated(READER, b"", limits)) != os.getpid()


def test_the_child_is_reused_and_a_kill_from_outside_is_not_blamed_on_a_file():
    first = call_isolated(READER, b"")
    assert call_isolated(READER, b"") == first
    os.kill(int(first), signal.SIGKILL)
    assert call_isolated(READER, b"") != first


def test_an_idle_child_ends_and_a_busy_one_does_not(monkeypatch):
    monkeypatch.setattr(isolation, "IDLE_SECONDS", 0.1)
    limits = Limits(wall_seconds=0.5, megabytes=999)
    with pytest.raises(UnreadableError, match=Reason.TIMED_OUT):
        call_isolated(READER, b"sleep", limits)
    child = int(call_isolated(READER, b"", limits))
    wait_until(lambda: not psutil.pid_exists(child))


def test_a_background_thread_s_child_gives_way():
    with isolation.background_thread("test") as thread:
        child = thread.submit(call_isolated, READER, b"").result()
    assert psutil.Process(int(child)).nice() == min(os.nice(0) + NICENESS, 19)
    assert psutil.Process(int(call_isolated(READER, b""))).nice() == os.nice(0)


def test_a_function_s_value_and_its_refusal_come_back_typed():
    assert isinstance(document := run_isolated(read_picture_file, encoded(CONE_PROBLEM)), Document) and document.unread
    with pytest.raises(UnreadableError, match="corrupt"):
        run_isolated(read_picture_file, b"no picture")


def test_a_reader_that_cannot_start_fails_the_run_not_the_files():
    with pytest.raises(KesouError, match="did not start"):
        call_isolated("support.no_such_reader:answer", b"")


def test_a_busy_child_dies_with_its_parent(tmp_path):
    note = tmp_path / "pid"
    program = f"from {call_isolated.__module__} import *; call_isolated({READER!r}, {f'spin {note}'.encode()})"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", program], env=environment) as parent:
        try:
            wait_until(lambda: note.exists() and note.read_text())
        finally:
            parent.kill()
    wait_until(lambda: has_ended(int(note.read_text())))


def test_threads_get_their_own_answers():
    texts = [f"第{number}课。" * 1000 for number in range(12)]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda text: read_document(text.encode(), "", "file:///a.txt").text, texts)) == texts


def test_a_reader_that_was_started_ahead_reads_the_first_page():
    isolation.stop_children()
    start_reader()
    children = psutil.Process().children()
    assert read_document(("<p>" + "椭圆。" * 1000).encode(), "text/html", "http://a.example/").length == 3000
    assert psutil.Process().children() == children
