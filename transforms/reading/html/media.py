"""The images, audio and video of a page's main text, as links with captions and as pictures."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from turbohtml import Element

from kesou.numerals import NUMERALS
from kesou.storage.id_numbers import ID_IN_ADDRESS
from kesou.transforms.reading.blocks import Picture
from kesou.transforms.reading.data_pictures import data_pictures
from kesou.transforms.reading.document import Medium, picture_name
from kesou.transforms.reading.html.content import Pictures, plain
from kesou.transforms.reading.html.layout import Layout
from kesou.transforms.reading.html.main_text import MainText
from kesou.transforms.reading.html.styles import POINTS_A_PIXEL, pixel_size


class MediaRules(NamedTuple):
    most: int = 100  # that a document lists
    caption_characters: int = 200
    icon_pixels: int = 32  # a picture with a side no longer than this is an icon
    icon_bytes: int = 500  # so is a smaller one in a `data:` address, or it is a lazy loader's placeholder
    lines_above: int = 3  # a picture may stand between the title and the text


MEDIA = MediaRules()

Resolver = Callable[[str], str | None]

_AUDIO = re.compile(r"\.(?:mp3|wav|m4a|wma|ogg)\b|music\.", re.I)
_VIDEO = re.compile(r"\.(?:mp4|flv|webm|m3u8|wmv|swf)\b|player|video|/embed/", re.I)
_ICON = re.compile(r"\b(?:icons?|logo|avatar|emoji|smiley|spacer|qrcode|loading)\b")
_NO_CAPTION = re.compile(r".*\.(?:png|jpe?g|gif|svg|webp|bmp)|(?:image|img|图片|在这里插入图片描述)?[\d\W_]*", re.I)
_FIGURE_LABEL = re.compile(rf"[图圖] ?[\d{NUMERALS}]|[▲△]|Fig")
_ID_IN_ADDRESS = re.compile(ID_IN_ADDRESS)


def read_media(layout: Layout, main: MainText, resolve: Resolver) -> tuple[list[Medium], Pictures]:
    """The media of the main text, and the pictures of those images that are a part of it."""
    start = main.start - MEDIA.lines_above if main.kept else 0
    media: dict[str, Medium] = {}
    pictures = web_pictures(layout.formula_pictures, resolve)
    holder = _holder(layout, main) if layout.media else None
    for line, node in layout.media:
        if not start <= line <= main.end or (line and line < main.end and all(main.discounted[line - 1 : line + 1])):
            continue
        address = media_address(node)
        medium_type, url = _type(node, address), resolve(address)
        if not medium_type or not (url or len(_own_bytes(node)) >= MEDIA.icon_bytes):
            continue
        if url and url not in media and len(media) < MEDIA.most:
            following = layout.lines[line] if line < main.end else ""
            media[url] = Medium(medium_type, url, plain(_caption(node, following)[: MEDIA.caption_characters]))
        if medium_type == "image" and (holder is None or main.start < line < main.end or holder in node.ancestors):
            pictures[node] = _web_picture(node, url)
    return list(media.values()), pictures


def web_pictures(images: Iterable[Element], resolve: Resolver) -> dict[Element, Picture]:
    return {image: _web_picture(image, resolve(media_address(image))) for image in images}


def sized_picture(image: Element, name: str, address: str = "") -> Picture:
    width, height = (POINTS_A_PIXEL * (side or 0) for side in pixel_size(image))
    return Picture(name, width, height, address=address)


def media_address(node: Element) -> str:
    # Lazy loaders keep a placeholder in `src`.
    for name in ("data-src", "data-original", "data-lazy-src", "zoomfile", "src", "data"):
        if (address := node.attr(name)) and not address.startswith("data:"):
            return address
    source = node.select_one("source[src], embed[src]")
    return (source and source.attr("src")) or ""


def _web_picture(image: Element, url: str | None) -> Picture:
    name = picture_name(url.encode() if url else _own_bytes(image) or (image.attr("src") or "").encode())
    return sized_picture(image, name, url if url and not _ID_IN_ADDRESS.search(url) else "")


def _own_bytes(image: Element) -> bytes:
    return next(data_pictures((image.attr("src") or "").encode()), b"")


def _holder(layout: Layout, main: MainText) -> Element | None:
    """The element that holds the main text. A picture at the text's edge is the site's unless it is inside too."""
    around = (node for start, end, node in layout.elements if start <= main.start and main.end <= end)
    return next((node for node in around if node.tag != "p"), None) if main.kept else None


def _type(node: Element, address: str) -> str | None:
    if node.tag == "img":
        is_tiny = any(side is not None and side <= MEDIA.icon_pixels for side in pixel_size(node))
        return None if is_tiny or _ICON.search(f"{address} {node.attr('class')}".lower()) else "image"
    if node.tag in ("audio", "video"):
        return node.tag
    return "audio" if _AUDIO.search(address) else "video" if _VIDEO.search(address) else None


def _caption(node: Element, following: str) -> str:
    if (figure := node.closest("figure")) and (caption := figure.find("figcaption")):
        return " ".join(caption.text.split())
    if _FIGURE_LABEL.match(following) and "。" not in following:
        return following
    labels = (" ".join(label.split()) for name in ("alt", "title", "aria-label") if (label := node.attr(name)))
    return next((label for label in labels if not _NO_CAPTION.fullmatch(label)), "")
