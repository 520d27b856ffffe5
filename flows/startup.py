"""Making Prefect start quickly, in a process that is wholly ours."""

import gc
import sys


def trim_startup() -> None:
    # If Jupyter is installed, jsonschema compiles this IRI grammar as Prefect is imported: a second, for nothing.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    # Imports make many objects and no garbage, so the collector need not run so often.
    gc.set_threshold(100_000)
