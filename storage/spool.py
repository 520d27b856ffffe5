"""Many stored texts for reading in any order, without holding them all in memory."""

import os
import weakref
from collections.abc import Iterator, Mapping
from tempfile import TemporaryFile

from kesou.storage.parts import Keys, Parts


class TextSpool(Mapping[int, str]):
    """The `text` of these keys, copied in one pass to a temporary file. A row group is slow to read for one row."""

    def __init__(self, parts: Parts, keys: Keys) -> None:
        self._places: dict[int, tuple[int, int]] = {}
        # Beside the parts, since the system's temporary folder may be memory. The file has no name.
        self._file = TemporaryFile(dir=parts.folder if len(keys) else None)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        for rows in parts.scan(keys, ["key", "text"]):
            for key, text in zip(rows["key"].to_pylist(), rows["text"].fill_null("").to_pylist(), strict=True):
                start = self._file.tell()
                self._places[key] = self._file.write(text.encode()), start
        self._file.flush()

    def __getitem__(self, key: int) -> str:
        return os.pread(self._file.fileno(), *self._places[key]).decode()

    def __iter__(self) -> Iterator[int]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)
