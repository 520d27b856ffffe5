"""The search page, served for real on loopback."""

import threading
from contextlib import contextmanager

import httpx
import uvicorn
from selectolax.lexbor import LexborHTMLParser

from kesou.sockets import listen
from kesou.storage.runs import query_log
from kesou.storage.workspace import Workspace
from kesou.web.app import create_app


@contextmanager
def served(root, *overrides, hosts=("127.0.0.1",)):
    """Yields a client of the workspace's server. By the end, the server has written its log."""
    app = create_app(Workspace.open(root, overrides), hosts)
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


def read(client, path, status=200):
    answer = client.get(path)
    assert answer.status_code == status
    return LexborHTMLParser(answer.text)


def texts(page, selector):
    return [" ".join(node.text().split()) for node in page.css(selector)]


def follow(client, page, selector, label):
    return read(client, next(link for link in page.css(selector) if label in link.text()).attributes["href"])
