"""A school's site on loopback, whose answers a test sets, and a real crawl of it."""

import threading
import time
from contextlib import suppress
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from kesou.crawl_policy.page_states import page_states
from kesou.flows.plan import plan_reading
from kesou.samples import read_training_set
from kesou.spiders.process import crawl as run_crawl
from kesou.storage.runs import new_run_id
from kesou.storage.views import Views
from kesou.storage.workspace import Workspace

LESSON = "等差数列从第二项起，每一项与前一项的差等于同一个常数，这个常数叫做公差。由首项和公差可写出通项公式。"
NEWS = "本周五学校举行了秋季运动会，同学们在操场上奋力拼搏。校长出席开幕式并讲话，食堂为大家准备了午餐。"


class Reply(NamedTuple):
    body: bytes | str = b""
    status: int = 200
    headers: tuple = (("Content-Type", "text/html; charset=utf-8"),)


class Asked(NamedTuple):
    path: str
    at: float
    headers: dict
    body: bytes = b""
    method: str = "GET"


def page(title, text="", links=(), head=""):
    """`links` are addresses, or pairs of an address and its text."""
    pairs = [(link, "链接") if isinstance(link, str) else link for link in links]
    items = "".join(f'<li><a href="{escape(href)}">{anchor}</a></li>' for href, anchor in pairs)
    body = f"<h1>{title}</h1><p>{text}</p><ul>{items}</ul>"
    return f"<html><head><title>{title}</title>{head}</head><body>{body}</body></html>"


def moved(location, status=301):
    return Reply(status=status, headers=(("Location", location),))


class School(ThreadingHTTPServer):
    """`pages` maps a path, or "*" for the rest, to HTML, a `Reply`, raw bytes, or a function of an `Asked`."""

    request_queue_size = 64

    def __init__(self, pages, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.pages, self.log = dict(pages), []
        self.site = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.site}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def paths(self):
        return [asked.path for asked in self.log if asked.path not in ("/robots.txt", "/sitemap.xml")]

    def handle_error(self, *_):
        """The spider hangs up on what it does not want."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        asked = Asked(self.path, time.monotonic(), dict(self.headers), sent, self.command)
        self.server.log.append(asked)
        reply = self.server.pages.get(self.path) or self.server.pages.get("*") or Reply(status=404)
        reply = reply(asked) if callable(reply) else reply
        if isinstance(reply, bytes):
            self.wfile.write(reply)
            return
        body, status, headers = Reply(reply) if isinstance(reply, str) else reply
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in (*headers, ("Content-Length", str(len(body)))):
            self.send_header(name, value)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(body)

    do_POST = do_DELETE = do_OPTIONS = do_GET

    def log_message(self, *_):
        pass


def crawl(root, seeds, *settings, **options):
    workspace = Workspace.open(root, ["crawl.delay=0", *settings])
    with workspace.writing():
        options |= {"run": new_run_id(), "documents": plan_reading(workspace).store()}
        return run_crawl(workspace, read_training_set(workspace), seeds, **options)


def sql(root, query, *parameters):
    with Views(Workspace.open(root)) as views:
        return views.sql(query, list(parameters) or None).fetchall()


def states(root):
    """Each URL's state by the raw pages alone."""
    return {row["url"]: row["state"] or "live" for row in page_states(Workspace.open(root)).to_pylist()}


def teach(root):
    (root / "topic").mkdir()
    texts = [
        LESSON,
        "等比数列的公比不为零，通项公式与前n项和公式都要用到首项和公比。",
        "数列求和常用错位相减与裂项相消，等差数列用倒序相加。",
    ]
    for number, text in enumerate(texts):
        (root / "topic" / f"{number}.txt").write_text(text, "utf-8")
