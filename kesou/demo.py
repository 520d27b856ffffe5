"""`kesou demo`: a bundled drive of papers, and a school web that is served on loopback and really crawled.

Both are model-written.
"""

import mimetypes
import shutil
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from kesou.messages import Message
from kesou.scaffold import create_workspace, settings_template
from kesou.sockets import reach_directly
from kesou.storage.errors import KesouError

WEB = Path(__file__).with_name("demo_web")
DRIVE = Path(__file__).with_name("demo_drive")
DRIVE_NAME = "共享盘"  # of its copy in the workspace, to which one may add files
# Holds the sites' ports, so that a second demo finds its pages at the same addresses.
PORTS_FILE = ".demo-ports"


@contextmanager
def demo_workspace(root: Path) -> Iterator[list[str]]:
    """Make or reopen the demo's workspace, and serve its sites. Yields their home pages."""
    noted = root / PORTS_FILE
    if not noted.exists() and any(root.glob("*")):
        raise KesouError(Message("{0} is not empty, and is no earlier demo. Name another folder with -w.", root))
    if not (root / DRIVE_NAME).exists():
        shutil.copytree(DRIVE, root / DRIVE_NAME)
    if not (settings := root / "kesou.toml").exists():
        settings.write_text(settings_template().replace("# folders = []", f'folders = ["{DRIVE_NAME}"]'), "utf-8")
    create_workspace(root, ["senior"])
    sites = sorted(WEB.iterdir())
    ports = map(int, noted.read_text("ascii").split()) if noted.exists() else [0] * len(sites)
    origins: dict[str, str] = {}
    with ExitStack() as stack:
        for site, port in zip(sites, ports, strict=True):
            try:
                server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", port), _handler(site, origins)))
            except OSError:
                raise KesouError(
                    Message("The demo's port {0} is taken. Stop the other demo, or delete {1}.", port, root)
                ) from None
            origins[site.name] = f"http://127.0.0.1:{server.server_port}"
            reach_directly(origins[site.name])
            threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
            stack.callback(server.shutdown)
        noted.write_text(" ".join(origin.rpartition(":")[2] for origin in origins.values()), "ascii")
        yield [f"{origin}/" for origin in origins.values()]


def _handler(site: Path, origins: dict[str, str]) -> type[BaseHTTPRequestHandler]:
    files = {f"/{file.relative_to(site).as_posix()}": file for file in site.rglob("*.*")}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            path = urlsplit(self.path).path
            if not (file := files.get(path) or files.get(f"{path}index.html")):
                self.send_error(404)
                return
            body = file.read_bytes()
            for name, origin in origins.items():
                body = body.replace(b"{{%b}}" % name.encode(), origin.encode())
            self.send_response(200)
            self.send_header("Content-Type", mimetypes.guess_type(file)[0] or "text/plain")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    return Handler
