"""LibreOffice, which draws the figures that are made of Office's shapes. Without it they are only named."""

import ctypes
import errno
import io
import os
import platform
import resource
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from kesou.transforms.reading.blocks import SHAPES_DPI

MAX_SECONDS = 120
MARGIN_PIXELS = 4

# For a filter of system calls: seccomp(2).
_SOCKET_CALLS = {"x86_64": 41, "aarch64": 198}
_NO_NEW_PRIVILEGES, _SET_SECCOMP = 38, 22
_LOAD, _JUMP_IF_EQUAL, _RETURN, _FAIL, _ALLOW = 0x20, 0x15, 0x06, 0x50000, 0x7FFF0000

# A file may link to a picture on the server's disk or on the intranet, and may hold macros.
_SETTINGS = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Security/Scripting">
<prop oor:name="BlockUntrustedRefererLinks"><value>true</value></prop>
<prop oor:name="DisableMacrosExecution"><value>true</value></prop>
</item></oor:items>"""
# By the ending of the file. Naming the filter keeps LibreOffice from taking the bytes for another type.
_READERS = {
    "doc": "MS Word 97",
    "docx": "MS Word 2007 XML",
    "ppt": "MS PowerPoint 97",
    "pptx": "Impress MS PowerPoint 2007 XML",
}
SLIDES_AS_PDF = 'pdf:impress_pdf_Export:{"ExportHiddenSlides":{"type":"boolean","value":"true"}}'


def program() -> str | None:
    """None too where it could not be kept off the network."""
    return shutil.which("soffice") if sys.platform == "linux" and platform.machine() in _SOCKET_CALLS else None


def converted(body: bytes, ending: str, target: str) -> bytes:
    """Empty if LibreOffice is missing or fails."""
    if not (body and (soffice := program())):
        return b""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "user").mkdir()
        (folder / "user/registrymodifications.xcu").write_text(_SETTINGS)
        (source := folder / f"file.{ending}").write_bytes(body)
        options = f"-env:UserInstallation={folder.as_uri()}", "--headless", f"--infilter={_READERS[ending]}"
        with subprocess.Popen(
            [soffice, *options, "--convert-to", target, source],
            cwd=folder,
            env=os.environ | {"TMPDIR": name},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=_confine,
        ) as process:
            try:
                process.wait(MAX_SECONDS)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
        with suppress(FileNotFoundError):
            return source.with_suffix(f".{target.partition(':')[0]}").read_bytes()
    return b""


def _confine() -> None:
    """It ends even if this process is killed first, and can open only local sockets.

    Its own settings do not keep it from fetching the pictures that a doc file links to.
    """
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS))
    steps = (
        (_LOAD, 0, 0, 0),  # the system call's number
        (_JUMP_IF_EQUAL, 0, 3, _SOCKET_CALLS[platform.machine()]),
        (_LOAD, 0, 0, 16),  # its first argument
        (_JUMP_IF_EQUAL, 1, 0, socket.AF_UNIX),
        (_RETURN, 0, 0, _FAIL | errno.EACCES),
        (_RETURN, 0, 0, _ALLOW),
    )
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    prctl, seccomp_filter = ctypes.CDLL(None).prctl, struct.pack("HP", len(steps), ctypes.addressof(code))
    if prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0))) or prctl(
        _SET_SECCOMP, ctypes.c_ulong(2), seccomp_filter
    ):
        os._exit(1)


def page_picture(pdf: bytes, number: int, pages: int, box: tuple[float, float, float, float] | None = None) -> bytes:
    """A PNG of a page's ink, or of a box's left, top, right and bottom. Empty unless there are that many pages."""
    import pypdfium2
    from PIL import ImageChops

    if not pdf:
        return b""
    with pypdfium2.PdfDocument(pdf) as document:
        if len(document) != pages:
            return b""
        image = document[number].render(scale=SHAPES_DPI / 72).to_pil().convert("RGB")
    edges = [round(edge * SHAPES_DPI / 72) for edge in box] if box else ImageChops.invert(image).getbbox()
    if not edges:
        return b""
    left, top = (max(edge - MARGIN_PIXELS, 0) for edge in edges[:2])
    right, bottom = (min(edge + MARGIN_PIXELS, limit) for edge, limit in zip(edges[2:], image.size, strict=True))
    image.crop((left, top, right, bottom)).save(stream := io.BytesIO(), "PNG", dpi=(SHAPES_DPI, SHAPES_DPI))
    return stream.getvalue()
