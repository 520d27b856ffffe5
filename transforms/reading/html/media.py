"""The images, audio and video of a page's main text, as links with captions."""

import re

from selectolax.lexbor import LexborNode

from kesou.transforms.reading.document import Medium
from kesou.transforms.reading.html.layout import Layout, media_address, plain
from kesou.transforms.reading.html.main_text import MainText
from kesou.transforms.reading.html.parsing import HtmlPage

MAX_MEDIA = 100
MAX_CAPTION_CHARACTERS = 200
MAX_ICON_PIXELS = 32

_AUDIO = re.compile(r"\.(?:mp3|wav|m4a|wma|ogg)\b|music\.", re.I)
_VIDEO = re.compile(r"\.(?:mp4|flv|webm|m3u8|wmv|swf)\b|player|video|/embed/", re.I)
_ICON = re.compile(r"\b(?:icons?|logo|avatar|emoji|spacer|qrcode|loading)\b", re.I)
_NO_CAPTION = re.compile(r".*\.(?:png|jpe?g|gif|svg|webp|bmp)|(?:image|img|图片|在这里插入图片描述)?[\d\W_]*", re.I)
_FIGURE_LABEL = re.compile(r"[图圖] ?[\d一二三四五六七八九十]|[▲△]|Fig")


def read_media(page: HtmlPage, layout: Layout, main: MainText) -> list[Medium]:
    # A picture may stand between the title and the text, or be all that there is.
    start = main.start - 3 if main.kept else 0
    media: dict[str, Medium] = {}
    for line, node in layout.media:
        if not start <= line <= main.end or (line and line < main.end and all(main.discounted[line - 1 : line + 1])):
            continue
        address = media_address(node)
        medium_type = _type(node, address)
        if medium_type and (url := page.resolve(address)) and url not in media:
            following = layout.lines[line] if line < main.end else ""
            media[url] = Medium(medium_type, url, plain([_caption(node, following)[:MAX_CAPTION_CHARACTERS]]))
            if len(media) == MAX_MEDIA:
                break
    return list(media.values())


def _type(node: LexborNode, address: str) -> str | None:
    if not address:
        return None
    if node.tag == "img":
        sides = (node.attrs.sget(side).removesuffix("px") for side in ("width", "height"))
        is_tiny = any(side.isdecimal() and float(side) <= MAX_ICON_PIXELS for side in sides)
        return None if is_tiny or _ICON.search(f"{address} {node.attrs.sget('class')}") else "image"
    if node.tag in ("audio", "video"):
        return node.tag
    return "audio" if _AUDIO.search(address) else "video" if _VIDEO.search(address) else None


def _caption(node: LexborNode, following: str) -> str:
    parent = node.parent
    for figure in (parent, parent.parent) if parent else ():
        if figure and figure.tag == "figure" and (caption := figure.css_first("figcaption")):
            return " ".join(caption.text().split())
    if _FIGURE_LABEL.match(following) and "。" not in following:
        return following
    labels = (" ".join(node.attrs.sget(name).split()) for name in ("alt", "title", "aria-label"))
    return next((label for label in labels if not _NO_CAPTION.fullmatch(label)), "")
