"""A Prefect server on loopback that answers no foreign page, reports no usage and dies with its parent."""

import os
import socket
import sys
from typing import Any

from filelock import FileLock

from kesou.messages import Message, inform
from kesou.processes import die_with_parent, start_child, trim_startup
from kesou.sockets import listen
from kesou.storage.errors import KesouError

_SETTINGS = {"PREFECT_SERVER_UI_API_URL": "/api", "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false"}
_SETTINGS |= {"PREFECT_SERVER_ANALYTICS_ENABLED": "false", "DO_NOT_TRACK": "1"}


class ServerError(KesouError):
    pass


class LocalServer:
    def __init__(self, port: int = 0, full: bool = False) -> None:
        """Only a full one has the UI and a scheduler."""
        self._port, self._full = port, full
        self.start()

    def start(self) -> None:
        """Returns when it is ready."""
        import httpx
        from prefect.settings import get_current_settings

        home = get_current_settings().home
        if not (home / "prefect.db").exists():
            inform(Message("The first run sets up the record of runs, which can take a minute."))
        try:
            # Two first runs would both create Prefect's database.
            with FileLock(home / "kesou-start.lock"), (home / "kesou-server.log").open("ab") as log:
                with listen("127.0.0.1", self._port) as listener:
                    self._port, handle = listener.getsockname()[1], listener.fileno()
                    env = _SETTINGS | {"PREFECT_SERVER_UI_ENABLED": str(self._full)}
                    self.process = start_child(__name__, handle, pass_fds=[handle], env=env, stdout=log, stderr=log)
                self.api_url = f"http://127.0.0.1:{self._port}/api"
                # The request waits in the socket until the server takes it, or has died.
                httpx.get(f"{self.api_url}/health", timeout=None, trust_env=False)
        except (OSError, httpx.HTTPError):
            raise ServerError(Message("The Prefect server did not start. See kesou-server.log in {0}.", home)) from None

    def stop(self) -> None:
        # Its state is in SQLite, which survives a kill.
        self.process.kill()
        self.process.wait()


def _serve(listener: socket.socket) -> None:
    import uvicorn
    from prefect.server.api.server import create_app
    from starlette.responses import PlainTextResponse

    app = create_app(ephemeral=os.environ["PREFECT_SERVER_UI_ENABLED"] == "False", final=True)

    async def own_origin_only(scope: Any, receive: Any, send: Any) -> None:
        """CORS only hides the answer from another site's page. This refuses its request, and a rebound DNS name's."""
        headers = dict(scope.get("headers", ()))
        host = headers.get(b"host", b"localhost")
        is_own = headers.get(b"origin", b"//" + host).partition(b"//")[2] == host
        if is_own and host.partition(b":")[0] in (b"127.0.0.1", b"localhost"):
            await app(scope, receive, send)
        else:
            await PlainTextResponse("Foreign origin or host.", 403)(scope, receive, send)

    class Server(uvicorn.Server):
        def handle_exit(self, sig: int, frame: object) -> None:
            """systemd signals every process at once, and the run that it stops has yet to record its end."""

    Server(uvicorn.Config(own_origin_only, log_level="error", lifespan="on", timeout_keep_alive=60)).run([listener])


if __name__ == "__main__":
    die_with_parent()
    trim_startup()
    _serve(socket.socket(fileno=int(sys.argv[1])))
