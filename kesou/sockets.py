"""Opening a port."""

import socket

from kesou.storage.errors import KesouError


def listen(host: str, port: int) -> socket.socket:
    """A listening socket; port 0 takes any that is free."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0].lower()
        raise KesouError(f"Cannot listen on {host}:{port}: {cause}. Choose another port with --port.") from None
