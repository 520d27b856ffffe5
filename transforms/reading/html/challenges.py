"""Recognising a firewall's challenge or a captcha, so that it is reported and not stored. Neither is ever answered."""

import re
from typing import NamedTuple

from kesou.storage.reasons import Reason
from kesou.transforms.reading.html.parsing import parse_html


class ChallengeRules(NamedTuple):
    """Such a page says little and leads nowhere, though its script may be long. These are the most that it has."""

    characters: int = 300
    links: int = 5
    size: int = 256 << 10  # in bytes
    size_if_ok: int = 32 << 10  # with status 200


CHALLENGES = ChallengeRules()


# Statuses that ordinary pages with scripts do not have: 加速乐 answers 521, 瑞数 412 or 202, and 雷池 468.
_STATUSES = (202, 412, 468, 521)
_HEADERS = re.compile(rb"(?im)^(?:cf-mitigated|x-amzn-waf-action):")
_PRODUCTS = re.compile(r"__jsl_clearance|\$_ts\b|acw_sc__v|_cf_chl_opt|security_verify_data|btwaf")
_SETS_COOKIE = re.compile(r"document\.cookie\s*=[^=]")
_RELOADS = re.compile(r"location\.reload|location(?:\.href|\.replace)?\s*[=(]\s*(?:window\.|document\.)?location")
_ASKS_FOR_CODE = re.compile(r"(?i)验证码|驗證碼|(?:人机|滑动|安全|滑块)验证|captcha|not a robot|you are (?:a )?human")
_HINTS = (b"cookie", b"aptcha", b"$_ts", b"_verify", b"btwaf", *("验证".encode(e) for e in ("utf-8", "gbk")))


def obstacle(status: int, headers: bytes, body: bytes) -> Reason | None:
    if _HEADERS.search(headers):
        return Reason.CHALLENGE
    largest = CHALLENGES.size_if_ok if status == 200 else CHALLENGES.size
    if status in (404, 410) or 300 <= status < 400 or len(body) > largest:
        return None
    if not body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") or body.count(b"<a ") > CHALLENGES.links:
        return None
    if status == 200 and not any(hint in body for hint in _HINTS):
        return None
    tree = parse_html(body, "about:blank").tree
    scripts = " ".join(node.html for node in tree.select("script"))
    tree.remove("script, style")
    text = " ".join(tree.text.split())
    if len(text) > CHALLENGES.characters:
        return None
    if _ASKS_FOR_CODE.search(text) and tree.select_one("input, canvas, iframe, [class*=captcha], [id*=captcha]"):
        return Reason.CAPTCHA
    is_challenge = _PRODUCTS.search(scripts) or (_SETS_COOKIE.search(scripts) and _RELOADS.search(scripts))
    return Reason.CHALLENGE if is_challenge or (scripts and status in _STATUSES) else None
