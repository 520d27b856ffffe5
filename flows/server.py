"""A Prefect server on loopback that answers no foreign page, reports no usage and dies with the process that began it.

Run as `python -m kesou.flows.server SOCKET [--full]`, it serves on an inherited socket.
"""

import gc
import os
import re
import signal
import socket
import subprocess
import sys
from typing import TYPE_CHECKING

from kesou.processes import GRACE_SECONDS, die_with_parent, start_child, trim_startup
from kesou.sockets import listen
from kesou.storage.errors import KesouError

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Receive, Scope, Send


class ServerError(KesouError):
    pass


class LocalServer:
    """Starts at once and is ready some seconds later; `wait` until then. Only a full one has the UI and a scheduler."""

    def __init__(self, port: int = 0, full: bool = False) -> None:
        with listen("127.0.0.1", port) as listener:
            self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            self.api_url = f"{self.url}/api"
            private = {
                "DO_NOT_TRACK": "1",
                "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
                "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
                "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": self.url,
                "PREFECT_SERVER_UI_API_URL": "/api",
                "PREFECT_SERVER_UI_ENABLED": str(full),
            }
            self._process = start_child(
                __name__,
                listener.fileno(),
                *["--full"] * full,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                pass_fds=[listener.fileno()],
                env=private,
            )

    def wait(self) -> None:
        assert self._process.stdout
        said = []
        for line in self._process.stdout:
            if line == b"ready\n":
                return
            said.append(line.decode(errors="replace").strip())
        cause = next((line for line in reversed(said) if re.match(r"[\w.]+(Error|Exception)\b", line)), "no reason")
        raise ServerError(f"The Prefect server did not start ({cause}). Check its folder, ~/.prefect or PREFECT_HOME.")

    def is_running(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        # Its state is in SQLite, which needs no goodbye.
        self._process.kill()
        self._process.communicate()


def own_origin_only(app: "ASGIApp") -> "ASGIApp":
    """CORS only hides the answer from another site's page. This refuses its request, and a rebound DNS name's."""

    async def guarded(scope: "Scope", receive: "Receive", send: "Send") -> None:
        headers = dict(scope.get("headers", ()))
        host = headers.get(b"host", b"localhost")
        is_own = headers.get(b"origin", b"//" + host).partition(b"//")[2] == host
        if is_own and host.partition(b":")[0] in (b"127.0.0.1", b"localhost"):
            await app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await send({"type": "http.response.start", "status": 403})
            await send({"type": "http.response.body", "body": b"Foreign origin or host."})

    return guarded


def _serve(listener: socket.socket, full: bool) -> None:
    # The parent makes one line of a failed start. Later faults of an embedded server show as errors in the client.
    log = os.dup(2) if full else os.open(os.devnull, os.O_WRONLY)
    os.dup2(1, 2)

    import uvicorn
    from filelock import FileLock
    from prefect.settings import get_current_settings

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            # Two first runs would both create Prefect's database.
            with FileLock(get_current_settings().home / "kesou-start.lock"):
                await super().startup(sockets)
            if self.started:
                print("ready", flush=True)
                gc.freeze()
                gc.enable()
                os.dup2(log, 1)
                os.dup2(log, 2)

        def handle_exit(self, sig: int, frame: object) -> None:
            # systemd signals every process at once, and the run that it stops has yet to record its end.
            signal.alarm(signal.alarm(0) or GRACE_SECONDS)

    if full or get_current_settings().server.api.auth_string:
        from prefect.server.api.server import create_app

        app = own_origin_only(create_app(ephemeral=not full, final=True))
    else:
        from kesou.flows.recording_api import recording_api

        app = own_origin_only(recording_api())
    Server(uvicorn.Config(app, log_level="error", lifespan="on", timeout_keep_alive=60)).run([listener])


if __name__ == "__main__":
    die_with_parent()
    trim_startup()
    gc.disable()
    _serve(socket.socket(fileno=int(sys.argv[1])), "--full" in sys.argv)
