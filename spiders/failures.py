"""The ways in which a download fails, and the reason that is recorded for each."""

import os
import re
import ssl
from http.client import HTTPException, IncompleteRead

import aiohttp
from scrapy.exceptions import DecompressionError, IgnoreRequest

from kesou.storage.reasons import Reason

CONNECT_SECONDS = 20

# Among OpenSSL's reason codes.
_OLD_TLS = re.compile("PROTOCOL|VERSION|HANDSHAKE|LEGACY|TOO_SMALL|CIPHER", re.I)


class TooLarge(Exception):
    """The body passed `crawl.max_megabytes`."""


class PrivateAddress(OSError):
    """The address guard refused a connection."""


def max_silence(timeout: float) -> float:
    """How long a server may stay silent. The whole time is for large files that keep coming."""
    return max(timeout / 4, 30)


def reason_for(error: BaseException, timeout: float, megabytes: float) -> str:
    cause = error.os_error if isinstance(error, aiohttp.ClientConnectorError) else error
    match error:
        case aiohttp.ClientConnectorCertificateError(certificate_error=fault):
            return Reason.BAD_CERTIFICATE.of(getattr(fault, "verify_message", fault))
        case _ if isinstance(cause, PrivateAddress):
            return Reason.PRIVATE_ADDRESS
        case aiohttp.ClientHttpProxyError():
            return Reason.PROXY_REFUSED.of(error.status)
        case aiohttp.ClientProxyConnectionError():
            return Reason.PROXY_UNREACHABLE
        case _ if isinstance(cause, ssl.SSLError):
            # A Python that is older than its OpenSSL has no name for some codes, only their message.
            code = str(getattr(cause, "reason", None) or cause)
            is_old = _OLD_TLS.search(code) and code != "WRONG_VERSION_NUMBER"
            return (Reason.OLD_TLS if is_old else Reason.TLS_FAILED).of(code)
        case aiohttp.ClientConnectorDNSError():
            return Reason.UNKNOWN_HOST
        case aiohttp.ConnectionTimeoutError():
            return Reason.CONNECT_TIMEOUT.of(CONNECT_SECONDS)
        case aiohttp.SocketTimeoutError():
            return Reason.READ_TIMEOUT.of(f"{max_silence(timeout):g}")
        case TimeoutError():
            return Reason.DOWNLOAD_TIMEOUT.of(f"{timeout:g}")
        case aiohttp.ClientConnectorError():
            if error.ssl and isinstance(cause, ConnectionResetError):
                return Reason.TLS_HANGUP
            return Reason.CANNOT_CONNECT.of(os.strerror(error.errno).lower() if error.errno else "no route")
        # Scrapy drops a body that unpacks past the limit, with a cause that tells how far it came.
        case _ if isinstance(error, TooLarge) or hasattr(error.__cause__, "decompressed_size"):
            return Reason.DOWNLOAD_TOO_LARGE.of(f"{megabytes:g}")
        case IgnoreRequest():
            return Reason.DROPPED.of(str(error) or "no reason given")
        case DecompressionError():
            return Reason.BAD_COMPRESSION
        case aiohttp.ClientPayloadError() | aiohttp.ClientConnectionError() | IncompleteRead() | OSError():
            return Reason.CONNECTION_BROKE
        case aiohttp.ClientError() | HTTPException():
            return Reason.INVALID_HTTP.of(type(error).__name__)
    return Reason.REQUEST_FAILED.of(repr(error))
