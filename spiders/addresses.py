"""Telling private addresses from public ones, so that a link cannot lead the crawler into the user's own network."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

PRIVATE = "private address that no seed names"

_NAT64 = ip_network("64:ff9b::/96")


def host_name(site: str) -> str:
    return (urlsplit(f"//{site}").hostname or "").rstrip(".")


def is_private(host: str) -> bool:
    """Whether a literal address, or a name such as localhost, is private. No name is looked up."""
    try:
        address = ip_address(host)
    except ValueError:
        return host in ("localhost", "localhost.localdomain", "ip6-localhost") or host.endswith(".localhost")
    if isinstance(address, IPv6Address):
        translated = IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return not address.is_global or address.is_multicast or address.is_reserved
