"""Turning the page of an ASP.NET list, which is done by posting its form back. No other control is ever used."""

import re
from collections import defaultdict
from typing import NamedTuple
from urllib.parse import unquote, urlencode

from turbohtml import Element

from kesou.transforms.reading.html.pagination import label_type
from kesou.transforms.reading.html.parsing import HtmlPage
from kesou.transforms.urls import site_of

_CALL = re.compile(r"""(?:__doPostBack|WebForm_PostBackOptions)\(\s*\\?["']([^"'\\]*)\\?["']\s*,\s*\\?["']([^"'\\]*)""")
_PAGER = re.compile(r"(?i)pag|grid|dg|gv")
# A calendar's days are numbers, and a wizard has a Next button.
_NO_PAGER = re.compile(r"(?i)calendar|wizard")


class Postback(NamedTuple):
    url: str
    body: bytes


def next_postback(page: HtmlPage, number: int) -> Postback | None:
    """The request that shows page `number`, if `page` has a control for it."""
    for form in page.tree.select("form"):
        if not form.select_one("[name=__VIEWSTATE], [name=__EVENTTARGET]"):
            continue
        action = page.resolve(form.attr("action")) or page.url
        controls = (_event(node, number) for node in form.select("a, input[type=submit], input[type=image]"))
        if site_of(action) == site_of(page.url) and (event := next(filter(None, controls), None)):
            body = urlencode(_fields(form) | event, encoding=page.encoding, errors="xmlcharrefreplace")
            return Postback(action, body.encode())
    return None


def _event(control: Element, number: int) -> dict[str, str] | None:
    """The fields that a click on a control sets, if it leads to page `number`."""
    attributes = defaultdict(str, {name: control.attr(name) or "" for name in control.attrs})
    labels = [control.text.strip(), *(attributes[name] for name in ("value", "title", "alt"))]
    labels += [(image.attr("alt") or "") for image in control.select("img")]
    is_next = "next" in map(label_type, labels)
    if "disabled" in attributes:
        return None
    if call := _CALL.search(unquote(attributes["href"]) + attributes["onclick"]):
        target, argument = call.groups()
        is_numbered = _PAGER.search(target) and (labels[0] in (str(number), f"[{number}]") or argument == str(number))
        # A DataGrid shows ten numbers, and then dots for the next ten.
        is_more = _PAGER.search(target) and labels[0] in ("...", "…", ">") and _follows_current(control)
        if not _NO_PAGER.search(target) and (
            is_next or is_numbered or is_more or argument in (f"Page${number}", "Page$Next")
        ):
            return {"__EVENTTARGET": target, "__EVENTARGUMENT": argument}
    elif is_next and (name := attributes["name"]) and not _NO_PAGER.search(name):
        return {f"{name}.x": "1", f"{name}.y": "1"} if attributes["type"] == "image" else {name: labels[1]}
    return None


def _follows_current(control: Element) -> bool:
    """Whether the element before it is the current page's number, which is no link."""
    node = next((node for node in control.previous_siblings if isinstance(node, Element)), None)
    return bool(node and node.tag == "span" and node.text.strip().isdecimal())


def _fields(form: Element) -> dict[str, str]:
    """What the form holds before anybody types."""
    fields = {}
    for node in form.select("input[name], select[name]"):
        name, kind = node.attr("name") or "", (node.attr("type") or "").lower()
        if "disabled" in node.attrs:
            continue
        if node.tag == "select":
            if option := node.select_one("option[selected]") or node.select_one("option"):
                fields[name] = option.attr("value", option.text) or ""
        elif kind in ("", "hidden", "text") or (kind in ("checkbox", "radio") and "checked" in node.attrs):
            fields[name] = node.attr("value", "on" if "checked" in node.attrs else "") or ""
    return fields
