import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil


def command(*arguments):
    return [sys.executable, "-m", "kesou", *map(str, arguments)]


def kesou(*arguments, env=None, fails=False):
    """Run the real command. A failure must be one line with no traceback."""
    done = subprocess.run(
        command(*arguments), capture_output=True, text=True, env=os.environ | (env or {}), timeout=240
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert bool(done.returncode) == fails, done.stderr
    if fails:
        assert done.stderr.splitlines()[-1].startswith("kesou: "), done.stderr
    return done


def children_running(pid, program):
    found = []
    for child in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.Error):
            if program in " ".join(child.cmdline()):
                found.append(child)
    return found


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return value
