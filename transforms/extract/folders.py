"""Where an imported file stands under its imported folder, and what the names on that path say of it."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import unquote_to_bytes

import pyarrow as pa
import pyarrow.compute as pc

from kesou.transforms.catalog import assign, rows_where
from kesou.transforms.reading.description import describe_title
from kesou.user_files import decode_name

_STATED = ("kind", "grade", "edition")


def with_folders(catalog: pa.Table, roots: Sequence[str]) -> pa.Table:
    """`roots` are the imported folders' sorted URLs. Of nested ones the outer counts."""
    rows = rows_where(pc.and_(pc.starts_with(catalog["url"], "file:"), catalog["key"].is_valid()))
    if not len(rows):
        return catalog
    labels = _labels(roots)
    files = catalog.select(["url", "title", "filetype", *_STATED]).take(rows).to_pylist()
    for file in files:
        root = next((root for root in labels if file["url"].startswith(root)), None)
        steps = file["url"][len(root) :].split("/") if root else [file["url"].rpartition("/")[2]]
        *folders, name = [*([labels[root]] if root else []), *map(step_name, steps)]
        file["folder"] = "/".join(folders) or None
        named = _stated_by(name.rpartition(".")[0] or name)
        if named[0] not in ("其他", file["kind"]) and file["kind"] != "列表":
            # A lesson plan may be full of problems, so its name outranks all but its title.
            file["kind"] = describe_title(file["title"] or "", file["filetype"])[0]
        # What the document says counts first, then its name, then the nearest folder.
        for stated in (named, *map(_stated_by, reversed(folders))):
            for column, value in zip(_STATED, stated, strict=True):
                file[column] = value if value and file[column] in (None, "其他") else file[column]
    return assign(catalog, rows, **{name: [file[name] for file in files] for name in ("folder", *_STATED)})


@lru_cache(1 << 12)
def step_name(step: str) -> str:
    """A step of an address as a person reads it. A drive that Windows filled may have GBK names."""
    return decode_name(unquote_to_bytes(step.removesuffix("!")))


@lru_cache(1 << 12)
def _stated_by(name: str) -> tuple[str, str | None, str | None]:
    return describe_title(name, None)


def _labels(roots: Sequence[str]) -> dict[str, str]:
    """Each outermost folder's own name, numbered if another has the same."""
    labels: dict[str, str] = {}
    seen: Counter[str] = Counter()
    for root in roots:
        if not root.startswith(tuple(labels)):
            seen[name := step_name(root.rstrip("/").rpartition("/")[2])] += 1
            labels[root] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return labels
