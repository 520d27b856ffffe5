"""Serving the search page until the process is told to stop.

A search is mostly Python, so each core needs a process of its own. They share one listening socket.
"""

import ipaddress
import multiprocessing
import os
import signal
import socket
import threading
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from uvicorn import Config
from uvicorn.supervisors import Multiprocess

from kesou.access.accounts import users
from kesou.messages import Message, inform, localised
from kesou.sockets import listen
from kesou.storage.errors import KesouError
from kesou.storage.snapshots import current_snapshot
from kesou.storage.workspace import Workspace

if TYPE_CHECKING:
    from fastapi import FastAPI

MAX_WORKERS = 4
MAX_REQUEST_BYTES = 64 << 10
PATIENCE_SECONDS = 120  # for a worker to start or to show life, on a machine that a build may be keeping busy
GRACE_SECONDS = 5
NOT_STARTED = Message("The server did not start. If the library is damaged, run `kesou rollback`.")
NO_ACCOUNT = Message("There is no account, so nothing from the drive is served. Add one: kesou user add NAME --admin")


def serve(
    workspace: Workspace, host: str, port: int, workers: int = 0, check: Callable[[], None] = lambda: None
) -> None:
    """Call it from the main thread. With `workers` 0 there is one a core, up to MAX_WORKERS.

    `check` is called twice a second, and stops the server by raising.
    """
    with listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        name = f"[{host}]" if ":" in host else host or address
        # On loopback, any other name is a hostile site that has pointed its DNS here to read the library.
        hosts = ["localhost", "127.0.0.1", "[::1]", name]
        if not ipaddress.ip_address(address).is_loopback:
            hosts = ["*"]
            if not (users(workspace) or workspace.settings.access.proxy_header):
                inform(NO_ACCOUNT)
        if not current_snapshot(workspace):
            inform(Message("{0} has no library yet. The page will show what `kesou run` builds.", workspace.root))
        config = Config(
            partial(_start_worker, workspace, hosts),
            factory=True,
            workers=workers or min(os.cpu_count() or 1, MAX_WORKERS),
            http="h11",  # httptools would buffer a request of any size
            h11_max_incomplete_event_size=MAX_REQUEST_BYTES,
            ws="none",
            lifespan="on",
            log_level="warning",
            access_log=False,  # it would hold addresses
            server_header=False,
            proxy_headers=False,
            timeout_worker_healthcheck=PATIENCE_SECONDS,
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        _Supervisor(config, listener, f"http://{name}:{port}/", check).run()


class _Supervisor(Multiprocess):
    def __init__(self, config: Config, listener: socket.socket, address: str, check: Callable[[], None]) -> None:
        on_hangup = signal.getsignal(signal.SIGHUP)
        super().__init__(config, [listener])
        signal.signal(signal.SIGHUP, on_hangup)  # or the server would outlive its terminal
        self._address, self._check = address, check

    def run(self) -> None:
        try:
            super().run()
        except KesouError:
            self.terminate_all()
            self.join_all()
            raise

    def keep_subprocess_alive(self) -> None:
        if self.should_exit.is_set():
            return
        super().keep_subprocess_alive()
        if self.should_exit.is_set():
            raise KesouError(NOT_STARTED)
        # systemd signals all of a service's processes at once, and that is no failure.
        if not self.signal_queue:
            self._check()

    def init_processes(self) -> None:
        super().init_processes()
        if all(process.wait_until_ready(PATIENCE_SECONDS) for process in self.processes):
            print(localised(Message("Serving at {0} (Ctrl-C stops it)", self._address)), flush=True)
        elif signal.SIGINT not in self.signal_queue:
            raise KesouError(NOT_STARTED)


def _start_worker(workspace: Workspace, hosts: list[str]) -> "FastAPI":
    from kesou.web.app import create_app  # the supervisor has no use for it

    threading.Thread(target=_stop_with_parent, daemon=True).start()
    return create_app(workspace, hosts)


def _stop_with_parent() -> None:
    """A supervisor that is killed outright must not leave its workers holding the port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
