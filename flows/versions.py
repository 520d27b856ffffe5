"""Versions of code and settings, as hashes: a stored result is served only under the version that made it."""

import re
import sys
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from os.path import isfile
from pathlib import Path

import msgspec
import xxhash

from kesou.messages import as_plain_text

# These only carry values, which are hashed themselves, or move tables about.
_CARRIERS = re.compile(r"kesou\.(?:settings|inputs|storage\.(?:errors|parts|reasons|schemas|snapshots|workspace))\b")
# Libraries that are installed under another name than they are imported by. Looking them all up takes a second.
_DISTRIBUTIONS = {"anydoc": "firecrawl-anydoc", "markdown_it": "markdown-it-py", "Stemmer": "pystemmer"}
_DISTRIBUTIONS |= {"sklearn": "scikit-learn", "PIL": "pillow", "cv2": "opencv-python-headless"}
_IMPORT = re.compile(r"^ *(?:from ([\w.]+) import (\([^)]*|.*)|import ([\w.]+))", re.MULTILINE)
_PACKAGE = Path(__file__).parents[1]


def fingerprint(*values: object) -> str:
    return xxhash.xxh3_64_hexdigest(msgspec.msgpack.encode(values, enc_hook=as_plain_text, order="deterministic"))


@cache
def code_version(module: str) -> str:
    """A hash of a module and all that it imports, however late: our source and data files, and libraries' versions."""
    versions: dict[str, str] = {}
    pending = [module]
    while pending:
        if (name := pending.pop()) in versions:
            continue
        if file := _source_file(name, is_root=name == module):
            versions[name], imported = _read_module(file)
            pending += imported
        else:
            versions[name] = _library_version(name.partition(".")[0])
    # Folding follows the Unicode tables of the Python in use.
    return fingerprint(sys.version_info[:2], {name: version for name, version in versions.items() if version})


@cache
def _source_file(name: str, is_root: bool) -> Path | None:
    if not name.startswith("kesou."):
        spec = find_spec(name) if is_root else None
        return Path(spec.origin) if spec and spec.origin else None
    # Most names are those of functions, and a `Path` for each would take longer than the calls to the system do.
    path = f"{_PACKAGE.parent}/{name.replace('.', '/')}"
    files = () if _CARRIERS.match(name) else (f"{path}.py", f"{path}/__init__.py")
    return next(map(Path, filter(isfile, files)), None)


@cache
def _read_module(file: Path) -> tuple[str, list[str]]:
    """The hash of its source and of the data files beside it that it names, and what it imports."""
    source = file.read_text("utf-8")
    data = [path for path in _data_files(file.parent) if path.name in source]
    imported = []
    for package, members, plain in _IMPORT.findall(source):
        imported.append(package or plain)
        if package.startswith("kesou"):
            imported += (f"{package}.{member}" for member in re.findall(r"\b[a-z_]\w*", members))
    return fingerprint(source, [path.read_bytes() for path in data]), imported


@cache
def _data_files(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("*.*")) if path.suffix != ".py"]


@cache
def _library_version(name: str) -> str:
    if name == "kesou" or name in sys.stdlib_module_names:
        return ""
    try:
        return metadata.version(_DISTRIBUTIONS.get(name, name))
    except metadata.PackageNotFoundError:
        return " ".join(map(metadata.version, _installed().get(name, ())))


_installed = cache(metadata.packages_distributions)
