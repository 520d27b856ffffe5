"""Tuning a process that is wholly ours, and so not a notebook's."""

import gc
import os
import sys

NICENESS = 10


def trim_startup() -> None:
    # If Jupyter is installed, jsonschema compiles this IRI grammar as Prefect is imported: a second, for nothing.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    # Imports make many objects and no garbage, so the collector need not run so often.
    gc.set_threshold(100_000)


def give_way() -> None:
    """A teacher's search comes before a run on the same machine. Child processes inherit this."""
    os.nice(NICENESS)
