"""A Prefect server on loopback that answers no foreign page, reports no usage and dies with the process that began it.

Run as `python -m kesou.flows.server SOCKET [--full]`, it serves on an inherited socket.
"""

import os
import socket
import subprocess
import sys
from typing import TYPE_CHECKING

from kesou.processes import die_with_parent, start_child, trim_startup
from kesou.sockets import listen

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Receive, Scope, Send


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

    def wait(self) -> bool:
        """False if it exited instead."""
        assert self._process.stdout
        return b"ready\n" in self._process.stdout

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
    import uvicorn
    from filelock import FileLock
    from prefect.server.api.server import create_app
    from prefect.settings import get_current_settings

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            # Two first runs would both create Prefect's database.
            with FileLock(get_current_settings().home / "kesou-start.lock"):
                await super().startup(sockets)
            if self.started:
                print("ready", flush=True)
                os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    app = own_origin_only(create_app(ephemeral=not full, final=True))
    Server(uvicorn.Config(app, log_level="error", lifespan="on", timeout_keep_alive=60)).run([listener])


if __name__ == "__main__":
    die_with_parent()
    trim_startup()
    _serve(socket.socket(fileno=int(sys.argv[1])), "--full" in sys.argv)
