"""Serving stored sites to the real spider through a replay script, which acts as an HTTP proxy on loopback."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch


@contextmanager
def replay_proxy(script: Path, folder: Path, *options: str) -> Iterator[str]:
    """Yields the proxy's address. Meanwhile this process and its children fetch through it, except from loopback."""
    with subprocess.Popen([sys.executable, script, folder, *options], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            if not (greeting := server.stdout.readline().split()):
                sys.exit(f"{script} did not start.")
            with patch.dict(os.environ, http_proxy=greeting[0], https_proxy=greeting[0], no_proxy="127.0.0.1"):
                yield greeting[0]
        finally:
            server.terminate()
