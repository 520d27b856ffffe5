"""The search page, served for real on loopback."""

import threading
from contextlib import contextmanager

import httpx
import uvicorn

from kesou.search.web.app import create_app
from kesou.sockets import listen
from kesou.storage.runs import query_log
from kesou.storage.workspace import Workspace


@contextmanager
def served(root, *overrides):
    """Yields a client of the workspace's server. By the end, the server has written its log."""
    app = create_app(Workspace.open(root, overrides), ["127.0.0.1"])
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with listen("127.0.0.1", 0) as socket:
        address = f"http://127.0.0.1:{socket.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[socket]])
        thread.start()
        try:
            with client_of(address) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


def client_of(address):
    return httpx.Client(base_url=address, trust_env=False, timeout=60)


def logged(root, *columns):
    return [tuple(row.values()) for row in query_log(Workspace.open(root)).read(columns).to_pylist()]
