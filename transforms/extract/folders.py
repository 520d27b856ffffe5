"""Where an imported file stands under its imported folder."""

from collections import Counter
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from kesou.transforms.catalog import assign, rows_where
from kesou.transforms.urls import step_name


def with_folders(catalog: pa.Table, roots: Sequence[str]) -> pa.Table:
    """`roots` are the imported folders' sorted URLs. Of nested ones the outer counts."""
    rows = rows_where(pc.and_(pc.starts_with(catalog["url"], "file:"), catalog["key"].is_valid()))
    if not len(rows):
        return catalog
    labels = _labels(roots)
    files = catalog.select(["url"]).take(rows).to_pylist()
    for file in files:
        root = next((root for root in labels if file["url"].startswith(root)), None)
        steps = file["url"][len(root) :].split("/") if root else [file["url"].rpartition("/")[2]]
        *folders, _ = [*([labels[root]] if root else []), *map(step_name, steps)]
        file["folder"] = "/".join(folders) or None
    return assign(catalog, rows, folder=[file["folder"] for file in files])


def _labels(roots: Sequence[str]) -> dict[str, str]:
    """Each outermost folder's own name, numbered if another has the same."""
    labels: dict[str, str] = {}
    seen: Counter[str] = Counter()
    for root in roots:
        if not root.startswith(tuple(labels)):
            seen[name := step_name(root.rstrip("/").rpartition("/")[2])] += 1
            labels[root] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return labels
