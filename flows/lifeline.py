"""Keeping child processes from outliving a parent that was killed."""

import os
import signal
import threading
import time


def live_and_die_with(parent: int) -> None:
    """Exit when the parent has gone, and leave Ctrl-C to the parent, which stops its children in order."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
