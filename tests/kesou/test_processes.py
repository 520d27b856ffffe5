"""No child outlives its parent, whatever it is doing."""

import os
import subprocess
import sys

import psutil
import pytest

from support.commands import wait_for

PARENT = """
import sys, threading, time
from kesou.processes import start_child
# The thread that starts the children ends at once, which must not end them.
threading.Thread(target=lambda: [start_child("child", sys.argv[1]) for _ in range(2)]).start()
time.sleep(600)
"""
CHILD = """
import os, sys, threading
from kesou.processes import die_with_parent
asked = threading.Event()
die_with_parent(stop=asked.set if sys.argv[1] == "saving" else None)
os.write(1, b"%d\\n" % os.getpid())
if sys.argv[1] == "saving":
    asked.wait()
    os.write(1, b"saved\\n")
else:
    sum(range(10**15))  # never gives another thread a turn
"""


@pytest.mark.parametrize(("doing", "last_words"), [("native code", []), ("saving", ["saved"] * 2)])
def test_children_end_when_their_parent_is_killed(tmp_path, doing, last_words):
    (tmp_path / "child.py").write_text(CHILD)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    with subprocess.Popen([sys.executable, "-c", PARENT, doing], stdout=subprocess.PIPE, env=environment) as parent:
        children = [psutil.Process(int(parent.stdout.readline())) for _ in range(2)]
        parent.kill()
        try:
            wait_for(lambda: not any(child.is_running() and child.status() != "zombie" for child in children), 20)
        finally:
            for child in filter(psutil.Process.is_running, children):
                child.kill()
        assert parent.stdout.read().decode().split() == last_words
