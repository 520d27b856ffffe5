"""Copying the notebooks into a workspace."""

import json
import shutil
from pathlib import Path

from xxhash import xxh3_64_hexdigest

# The digests of those that earlier versions installed. A copy that still has one was not edited.
_SUPERSEDED = {"73b7e1d897007d3e", "051689c25a045993", "6683ad541c5c0af3", "21f6f54dcf4627db", "e64cfdd225162b27"}


def install_notebooks(root: Path) -> Path:
    """An edited notebook is kept."""
    (folder := root / "notebooks").mkdir(exist_ok=True)
    for source in Path(__file__).parent.glob("*.ipynb"):
        if not (copy := folder / source.name).exists() or _digest(copy) in _SUPERSEDED:
            shutil.copyfile(source, copy)
    return folder


def _digest(notebook: Path) -> str | None:
    """Of its cells' sources, which running it does not change."""
    try:
        cells = json.loads(notebook.read_bytes())["cells"]
        return xxh3_64_hexdigest("\0".join("".join(cell["source"]) for cell in cells).encode())
    except (ValueError, KeyError, TypeError):
        return None
