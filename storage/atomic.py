"""Files that appear whole or not at all, and stay after a power cut."""

import os
import uuid
from pathlib import Path

DRAFT_SUFFIX = ".draft"


def draft_path(folder: Path) -> Path:
    return folder / f"{uuid.uuid4().hex}{DRAFT_SUFFIX}"


def commit(draft: Path, file: Path) -> Path:
    sync(draft)
    draft.replace(file)
    sync(file.parent)
    return file


def write_atomically(file: Path, content: bytes) -> None:
    draft = draft_path(file.parent)
    try:
        draft.write_bytes(content)
        commit(draft, file)
    finally:
        draft.unlink(missing_ok=True)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
