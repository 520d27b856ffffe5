"""Telling the people who look after a workspace what went wrong, at the address in `schedule.notify`.

Notices are in Chinese under every locale: they are read in the school's chat, and a service often has no locale.
"""

import json
import logging
import re
import socket
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from kesou.flows.connection import connect
from kesou.messages import Message, inform, joined, translated
from kesou.settings import load_settings
from kesou.sockets import without_socks
from kesou.storage.atomic import write_atomically
from kesou.storage.errors import KesouError
from kesou.storage.workspace import WorkspaceBusy
from kesou.user_files import read_text

# WeCom's limit of 2,048 bytes is the lowest, and the title needs some of it.
BODY_BYTES = 1600
TIMEOUT_SECONDS = 30

_OVERRIDE = re.compile(r"\s*schedule\.notify\s*=")
_LINE = re.compile(r"""(?m)^[ \t]*(?:schedule\.)?notify\s*[=＝]\s*["'“”]?([^\s"'“”]+)""")


def recordable(overrides: Iterable[str]) -> list[str]:
    """The overrides that may be stored as a run's parameters. An address holds a token."""
    return [override for override in overrides if not _OVERRIDE.match(override)]


def find_address(root: Path, overrides: Iterable[str] = ()) -> str | None:
    """`schedule.notify`, even from settings that are otherwise wrong, since that is a fault to tell of."""
    file, own = root / "kesou.toml", list(filter(_OVERRIDE.match, overrides))
    with suppress(KesouError):
        return load_settings(file, own).schedule.notify
    with suppress(KesouError):
        return next(iter(_LINE.findall(own[-1] if own else read_text(file))), None)
    return None


def describe(error: Exception) -> tuple[str, str]:
    """The event and the detail of a notice."""
    if isinstance(error, WorkspaceBusy):
        return Message("a run was skipped"), str(error)
    return Message("a run failed"), str(error) if isinstance(error, KesouError) else f"{type(error).__name__}: {error}"


class Notifier:
    def __init__(self, root: Path, address: str | None) -> None:
        self.root, self.address = root, address
        self._block: Any = None

    def tell(self, event: str, detail: str) -> bool:
        """Whether the notice was delivered. If it was not, that is said, and the run goes on."""
        try:
            if self.address:
                self.send(event, detail)
        except KesouError as error:
            inform(Message("kesou: {0}", error))
            _log_in_run(str(error))
            return False
        return bool(self.address)

    def tell_new(self, event: str, faults: Mapping[str, str]) -> None:
        """Tell of each lasting fault once, and again only if it has cleared in between. `faults` maps name to line."""
        file, told = self.root / "data" / "notices.json", {}
        with suppress(OSError, ValueError):
            told = json.loads(file.read_bytes())
        known = [name for name in faults if name in told.get(event, ())]
        if (new := [line for name, line in faults.items() if name not in known]) and self.tell(
            event, joined(new, "\n")
        ):
            known = list(faults)
        if known != told.get(event, []):
            with suppress(OSError):
                write_atomically(file, json.dumps(told | {event: known}).encode())

    @contextmanager
    def telling_of_refusal(self, lasting: str | None = None) -> Iterator[None]:
        """Tell of a command that cannot begin, unless someone at a terminal sees that at once.

        Under a `lasting` event each cause is told once, since systemd tries again and again.
        """
        try:
            yield
        except (KesouError, OSError) as error:
            if lasting and not sys.stderr.isatty():
                self.tell_new(lasting, {str(error): str(error)})
            elif not sys.stderr.isatty():
                self.tell(*describe(error))
            raise

    def send(self, event: str, detail: str) -> None:
        if not self.address:
            raise KesouError(
                Message("{0} names nobody to tell. Set notify under [schedule].", self.root / "kesou.toml")
            )
        # A robot that is secured by a keyword can be given either name.
        title = f"Kesou 课搜 [{self.root.name[:40]}]：{translated(event)}"
        body = f"{_shortened(translated(detail))}\n{socket.gethostname()}:{self.root}"
        faults = []
        for address in re.split(r"[\s,]+(?=\w+://)", self.address.strip()):
            try:
                with without_socks():
                    (_send_to_address if "://" in address else self._send_to_block)(address, title, body)
            except KesouError as error:
                faults.append(str(error))
            except Exception as error:
                # Its words may hold the token.
                faults.append(Message("the address or block is not usable ({0})", type(error).__name__))
        if faults:
            raise KesouError(Message("The notice was not delivered: {0}. Check schedule.notify.", joined(faults, "; ")))

    def prepare(self) -> None:
        """Load a block now, so that it can still be used when the server that keeps it has gone."""
        if self.address and "://" not in self.address:
            with suppress(Exception):
                self._load_block(self.address)

    def _load_block(self, name: str) -> None:
        if not re.fullmatch(r"[a-z0-9-]+/[a-z0-9-]+", name):
            raise KesouError(
                Message("it is neither an address such as dingtalk://TOKEN nor a Prefect block's TYPE/NAME")
            )
        with connect(self.root):
            from prefect.blocks.core import Block

            try:
                self._block = Block.load(name)
            except ValueError:
                raise KesouError(Message("the Prefect server has no block {0}", name)) from None

    def _send_to_block(self, name: str, title: str, body: str) -> None:
        try:
            self._load_block(name)
        except Exception:
            if self._block is None:
                raise
        block = self._block
        from prefect.blocks.notifications import CustomWebhookNotificationBlock

        from kesou.flows.webhooks import send_to_custom_webhook

        if isinstance(block, CustomWebhookNotificationBlock):
            send_to_custom_webhook(block, title, body)
        else:
            with block.raise_on_failure():
                block.notify(body, subject=title)


def _send_to_address(address: str, title: str, body: str) -> None:
    from kesou.flows.webhooks import Robot, without_secrets

    if robot := Robot.at(address):
        robot.send(f"{title}\n{body}")
        return

    import apprise

    # Its warnings repeat parts of the address.
    logging.getLogger("apprise").propagate = False
    service = apprise.Apprise()
    if not service.add(address):
        raise KesouError(Message("Apprise cannot read this {0}:// address", address.partition("://")[0][:20]))
    with service.notify(body, title, "failure", "text", timeout=TIMEOUT_SECONDS) as result:
        if not result:
            said = [entry.message for entry in result.logs()]
            raise KesouError(
                without_secrets(said[-1], address).rstrip(".") if said else Message("the service did not accept it")
            )


def _shortened(detail: str) -> str:
    kept = detail.encode(errors="replace")[:BODY_BYTES].decode(errors="ignore")
    if len(kept) == len(detail):
        return kept
    whole_lines = kept.rpartition("\n")[0]
    left_out = detail.count("\n") - whole_lines.count("\n")
    return f"{whole_lines}\n… 另有 {left_out} 条" if whole_lines else f"{kept}…"


def _log_in_run(line: str) -> None:
    if "prefect" in sys.modules:
        from prefect import get_run_logger
        from prefect.exceptions import MissingContextError

        with suppress(MissingContextError):
            get_run_logger().warning(line)
