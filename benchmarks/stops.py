"""Stop `kesou schedule` at random moments, start it again, and check each time that the next night completes.

stops.py [--stops 10] [--seed 0]

It is stopped in turn by Ctrl-C, by SIGTERM to all its processes, and by kill -9 of all of them or of itself alone.
"""

import argparse
import json
import os
import random
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import cycle, islice
from pathlib import Path

import httpx
import psutil
from kills import TAG, survivors
from timing import kesou

from kesou.demo import demo_workspace
from kesou.library import Library

LIMIT_SECONDS = 15
NIGHT_SECONDS = 20
# By name: the signal, and whether every process gets it. A terminal's Ctrl-C reaches only the first one's group.
STOPS = {
    "kill -9 of all": (signal.SIGKILL, True),
    "SIGTERM to all": (signal.SIGTERM, True),
    "Ctrl-C": (signal.SIGINT, False),
    "kill -9": (signal.SIGKILL, False),
}
notices: list[str] = []


class Inbox(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        notices.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["title"].partition(": ")[2])
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


def wait_for(condition: Callable[[], object], seconds: float, what: str) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"no {what} within {seconds} s"
        time.sleep(0.2)


def nights(api_url: str, since: datetime) -> dict[str, str]:
    """The states, with a message of each, of the nightly runs from then on."""
    wanted = {
        "flows": {"name": {"any_": ["kesou-run"]}},
        "flow_runs": {"expected_start_time": {"after_": since.isoformat()}},
    }
    runs = httpx.post(f"{api_url}/flow_runs/filter", json=wanted, timeout=60).json()
    return {run["state_name"]: run["state"]["message"] for run in runs}


def main(options: argparse.Namespace, folder: Path, inbox: HTTPServer) -> None:
    root, rng, log = folder / "workspace", random.Random(options.seed), (folder / "log").open("w")
    environment = os.environ | {TAG: str(root), "PREFECT_HOME": str(folder / "prefect")}
    environment.pop("PREFECT_API_URL", None)

    def start() -> psutil.Popen:
        """Returns once a night has completed."""
        since = datetime.now(UTC)
        command = kesou("schedule", "-w", root, "--port", 0)
        schedule = psutil.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=log, start_new_session=True)
        api_url = f"{schedule.stdout.readline().decode().split()[-1]}/api"
        deployments = httpx.post(f"{api_url}/deployments/filter", timeout=60).json()
        (nightly,) = (each["id"] for each in deployments if "nightly" in each["name"])
        often = [{"schedule": {"interval": NIGHT_SECONDS}}]
        # The server answers 503 while its database is busy.
        schedules = f"{api_url}/deployments/{nightly}/schedules"
        wait_for(lambda: httpx.post(schedules, json=often, timeout=60).is_success, 120, "schedule")
        wait_for(lambda: "Completed" in nights(api_url, since), 300, "completed night")
        assert not {"Failed", "Crashed", "Cancelled"} & set(states := nights(api_url, since)), states
        return schedule

    def running(program: str) -> bool:
        with suppress(psutil.Error):
            return any(program in " ".join(process.cmdline()) for process in survivors(str(root)))
        return False

    with demo_workspace(root) as home_pages:
        (root / "seeds.txt").write_text("\n".join(home_pages))
        (root / "kesou.toml").write_text(
            f'schedule.notify = "json://127.0.0.1:{inbox.server_port}"\n'
            "crawl.delay = 0.5\ncrawl.max_pages = 6\ntopic.filter = false\n"
        )
        try:
            schedule = start()
            for name, (number, to_all) in islice(cycle(STOPS.items()), options.stops):
                wait_for(lambda: not running("deployed_run"), 60, "end of the night")
                wait_for(lambda: running("deployed_run"), 2 * NIGHT_SECONDS, "next night")
                time.sleep(rng.uniform(0, options.within))
                moment = "crawling" if running("spiders") else "in a run" if running("deployed_run") else "idle"
                notices.clear()
                stopped = time.monotonic()
                for process in survivors(str(root)) if to_all else [schedule]:
                    with suppress(psutil.Error):
                        process.send_signal(number)
                schedule.wait(LIMIT_SECONDS)
                wait_for(lambda: not survivors(str(root)), LIMIT_SECONDS, "end of every process")
                seconds = time.monotonic() - stopped
                assert seconds < LIMIT_SECONDS
                schedule = start()
                print(f"{name}, {moment}: all ended in {seconds:.1f} s; next night completed; notices: {notices}")
        except AssertionError:
            print((folder / "log").read_text()[-3000:])
            raise
        finally:
            for process in survivors(str(root)):
                process.kill()
    assert Library(root).search("数列").hits
    assert "Traceback" not in (said := (folder / "log").read_text()), said


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--stops", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--within", type=float, default=9, help="the latest stop, in seconds after a run has begun")
    with tempfile.TemporaryDirectory() as scratch, HTTPServer(("127.0.0.1", 0), Inbox) as inbox:
        threading.Thread(target=inbox.serve_forever, daemon=True).start()
        main(parser.parse_args(), Path(scratch), inbox)
