"""Opening a port, and reaching one on this machine past the user's proxies."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from kesou.messages import Message, system_words
from kesou.storage.errors import KesouError


def listen(host: str, port: int) -> socket.socket:
    """A listening socket; port 0 takes any that is free."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise KesouError(
            Message("Cannot listen on {0}:{1}: {2}. Choose another port with --port.", host, port, system_words(error))
        ) from None
    # asyncio omits this on a socket that it did not open, and each answer would then wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def has_gone(url: str) -> bool:
    """Known at once for a server on this machine."""
    with socket.socket() as probe:
        return _is_local(url) and probe.connect_ex(("127.0.0.1", urlsplit(url).port or 80)) != 0


def reach_directly(url: str) -> None:
    """The crawl's `http_proxy` must not come between us and a server on this machine."""
    exempt = (os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or "").split(",")
    if _is_local(url) and (server := urlsplit(url).netloc) not in exempt and "*" not in exempt:
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join(filter(None, [*exempt, server]))


@contextmanager
def without_socks() -> Iterator[None]:
    """Ignore a SOCKS `all_proxy`, as the crawl does. httpx may fail on it even for an exempt server."""
    names = [
        name for name, url in os.environ.items() if name.lower() == "all_proxy" and url.lower().startswith("socks")
    ]
    hidden = {name: os.environ.pop(name) for name in names}
    try:
        yield
    finally:
        os.environ.update(hidden)


def _is_local(url: str) -> bool:
    return urlsplit(url).hostname in ("127.0.0.1", "localhost")
