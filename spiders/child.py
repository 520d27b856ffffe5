"""The spider's process: a job on standard input, progress on standard output, and a stop when the input closes."""

import fcntl
import os
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

import msgspec

# The longest that saving may take once the parent has asked for a stop, or has died.
GRACE_SECONDS = 30


def main() -> None:
    # Ctrl-C reaches the parent too, which then closes the pipe.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The thread that feeds the page reader needs the interpreter often and briefly.
    sys.setswitchinterval(0.0003)
    reports = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    order = sys.stdin.buffer.readline()
    started, stop = threading.Event(), threading.Event()
    threading.Thread(target=_watch_parent, args=(started, stop), daemon=True).start()

    from kesou.spiders.process import CrawlProgress, Job
    from kesou.spiders.spider import run_spider
    from kesou.storage.errors import KesouError
    from kesou.transforms.reading.isolation import stop_children

    def report(progress: CrawlProgress) -> None:
        if not started.is_set():
            started.set()
            signal.signal(signal.SIGTERM, lambda *_: stop.set())
        with suppress(BrokenPipeError):
            os.write(reports, msgspec.json.encode(progress) + b"\n")

    job = msgspec.json.decode(order, type=Job)
    try:
        # A killed parent frees the writer's lock at once, while its spider may still be saving.
        fcntl.flock(os.open(Path(job.root, "data", "spider.lock"), os.O_CREAT | os.O_RDWR, 0o666), fcntl.LOCK_EX)
        run_spider(job, stop, report)
    except KesouError as error:
        report(CrawlProgress(error=str(error)))
    except OSError as error:
        report(CrawlProgress(error=f"The crawl cannot save its work: {error}. Mend that, and run again."))
    except Exception:
        traceback.print_exc()
        os._exit(1)
    # All is on disk. Requests that were abandoned, and name lookups, are not worth waiting for.
    stop_children()
    os._exit(0)


def _watch_parent(started: threading.Event, stop: threading.Event) -> None:
    while os.read(sys.stdin.fileno(), 4096):
        pass
    stop.set()
    if started.is_set():
        time.sleep(GRACE_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    main()
