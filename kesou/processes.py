"""Setting up a process that is wholly ours, and so not a notebook's."""

import gc
import os
import signal
import sys
import threading
import time

NICENESS = 10
# Other libraries load these if they are installed, and a run needs neither: Arrow loads pandas (0.4 s), and Prefect's
# jsonschema an IRI grammar that comes with Jupyter (1 s).
UNNEEDED = ("pandas", "rfc3987_syntax")


class _Decliner:
    @staticmethod
    def find_spec(name: str, *_: object, **__: object) -> None:
        if name in UNNEEDED:
            raise ModuleNotFoundError(f"{name} is not loaded during a run", name=name)


def trim_startup() -> None:
    sys.meta_path.insert(0, _Decliner)
    # Imports make many objects and no garbage, so the collector need not run so often.
    gc.set_threshold(100_000)


def give_way() -> None:
    """A teacher's search comes before a run on the same machine. Child processes inherit this."""
    os.nice(NICENESS)


def die_with_parent(parent: int) -> None:
    """Exit when the parent has gone, and leave Ctrl-C to the parent, which stops its children in order."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
