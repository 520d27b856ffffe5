"""Fetching robots.txt, by RFC 9309: a missing file allows everything, and an unreachable one nothing."""

from collections.abc import Awaitable, Callable

from protego import Protego

from kesou.spiders.answers import Answer

MAX_REDIRECTS = 5
MAX_BYTES = 512 << 10
RETRIES = 1
DISALLOWED = "disallowed by robots.txt"


async def fetch_robots(origin: str, ask: Callable[[str], Awaitable[Answer | None]]) -> Protego | str:
    """The site's rules, or why they cannot be had. `ask` gives None for an address that may not be asked now."""
    answer = await ask(f"{origin}/robots.txt")
    if answer is None:
        return "it asked for a pause with Retry-After"
    for _ in range(MAX_REDIRECTS):
        if answer.location:
            answer = await ask(answer.location) or answer
    for _ in range(RETRIES):
        if answer.may_pass and not answer.problem.startswith("timed out"):
            answer = await ask(answer.url) or answer
    if answer.status is None:
        return answer.problem
    if answer.may_pass:
        return f"{answer.problem} for robots.txt"
    return Protego.parse(answer.body[:MAX_BYTES].decode("utf-8-sig", "replace") if answer.has_body else "")
