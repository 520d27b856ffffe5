"""Named NumPy arrays in one file, which readers map into memory. `np.load` maps only a file of one array."""

import mmap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from kesou.storage.errors import DamagedError

Array = NDArray[Any]

_ALIGNMENT = 8  # in bytes; NumPy copies an array that is not aligned before it searches it
_Contents = dict[str, tuple[str, int, int]]  # each array's type, size and offset


def write_arrays(file: Path, arrays: Iterable[tuple[str, Array]]) -> None:
    """The arrays one after another, then the table of contents, then its offset."""
    contents: _Contents = {}
    with file.open("wb") as stream:
        for name, array in arrays:
            stream.write(bytes(-stream.tell() % _ALIGNMENT))
            contents[name] = array.dtype.str, array.size, stream.tell()
            stream.write(np.ascontiguousarray(array).data)
        stream.write(msgspec.msgpack.encode(contents) + stream.tell().to_bytes(8))


def map_arrays(file: Path) -> dict[str, Array]:
    try:
        with file.open("rb") as stream:
            mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        contents = msgspec.msgpack.decode(mapped[int.from_bytes(mapped[-8:]) : -8], type=_Contents)
        return {name: np.frombuffer(mapped, *place) for name, place in contents.items()}
    except (FileNotFoundError, ValueError, TypeError):
        raise DamagedError(file) from None
