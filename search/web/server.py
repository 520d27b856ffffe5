"""Serving the search page until the process is told to stop."""

import ipaddress
import sys
from contextlib import suppress

import uvicorn

from kesou.search.web.app import create_app
from kesou.search.web.service import Service
from kesou.storage.loopback import listen
from kesou.storage.workspace import Workspace

GRACE_SECONDS = 5


def serve(workspace: Workspace, host: str, port: int) -> None:
    with listen(host, port) as socket, suppress(KeyboardInterrupt):
        address, port = socket.getsockname()[:2]
        name = f"[{host}]" if ":" in host else host or address
        is_local = ipaddress.ip_address(address).is_loopback
        # On loopback, any other name is a hostile site that has pointed its DNS here to read the library.
        hosts = ["localhost", "127.0.0.1", "[::1]", name] if is_local else ["*"]
        service = Service(workspace)
        if fault := service.warm_up():
            print(f"{fault} The page will pick it up.", file=sys.stderr)
        if not is_local:
            print("There is no login: whoever can reach this port can read the whole library.", file=sys.stderr)
        print(f"Serving at http://{name}:{port}/ (Ctrl-C stops it)", flush=True)
        config = uvicorn.Config(
            create_app(service, hosts),
            ws="none",
            log_level="warning",
            access_log=False,  # it would hold addresses
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        uvicorn.Server(config).run([socket])
