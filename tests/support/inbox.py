"""A loopback stand-in for the group robots of DingTalk, WeCom and Feishu, which checks what each service documents."""

import base64
import hashlib
import hmac
import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from kesou.messages import catalog
from kesou.sockets import reach_directly

TOKEN = "0a1b2c3d4e5f60718293"


class Inbox(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.messages, self.keyword, self.secret, self.status = [], "", None, 200
        self.host = f"127.0.0.1:{self.server_port}"
        reach_directly(f"http://{self.host}")

    def webhook(self, service="dingtalk", secret=None):
        path = {
            "dingtalk": "/robot/send?access_token=",
            "wecom": "/cgi-bin/webhook/send?key=",
            "feishu": "/open-apis/bot/v2/hook/",
        }[service]
        return f"http://{f'{secret}@' if secret else ''}{self.host}{path}{TOKEN}"

    def about(self, words):
        """`words` may be an event's name in English."""
        return [message for message in self.messages if catalog().get(words, words) in message]


@contextmanager
def open_inbox():
    with Inbox() as inbox:
        threading.Thread(target=inbox.serve_forever, args=(0.01,), daemon=True).start()
        yield inbox
        inbox.shutdown()


def _sign(key, message):
    return base64.b64encode(hmac.new(key.encode(), message.encode(), hashlib.sha256).digest()).decode()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        address, raw = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"]))
        names = ("code", "msg") if address.path.startswith("/open-apis") else ("errcode", "errmsg")
        try:
            assert self.headers["Content-Type"].startswith("application/json"), "not JSON"
            text = self._text(address.path, dict(parse_qsl(address.query)), json.loads(raw))
            assert self.server.keyword in text, f"keywords not in content for {TOKEN}"
            assert self.server.status == 200, f"fault at {self.path}"
            self.server.messages.append(text)
            reply = 0, "ok"
        except (AssertionError, KeyError, ValueError) as refusal:
            reply = 310000, str(refusal).splitlines()[0]
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(json.dumps(dict(zip(names, reply, strict=True))).encode())

    def _text(self, path, query, body):
        secret = self.server.secret
        if path == f"/open-apis/bot/v2/hook/{TOKEN}":
            assert body["msg_type"] == "text"
            if secret:
                assert abs(int(body["timestamp"]) - time.time()) < 3600, "invalid timestamp"
                assert body["sign"] == _sign(f"{body['timestamp']}\n{secret}", ""), "sign not match"
            return body["content"]["text"]
        if path == "/json":
            return f"{body['title']}\n{body['message']}"
        assert body["msgtype"] == "text"
        if path == "/robot/send":
            assert query["access_token"] == TOKEN
            if secret:
                assert abs(int(query["timestamp"]) / 1000 - time.time()) < 3600, "invalid timestamp"
                assert query["sign"] == _sign(secret, f"{query['timestamp']}\n{secret}"), "sign not match"
        else:
            assert (path, query["key"]) == ("/cgi-bin/webhook/send", TOKEN)
            assert len(body["text"]["content"].encode()) <= 2048, "too long"
        return body["text"]["content"]

    def log_message(self, *_):
        pass
