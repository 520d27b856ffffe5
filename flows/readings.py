"""The first stage's results. A document is keyed by its content, and records the version of the reader that made it.

So a change to one reader rereads only the files of its types, and the later stages work only on documents that differ.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kesou.flows.batches import Work, due_keys
from kesou.spiders.process import DocumentStore
from kesou.storage.parts import Keys, Parts, is_among
from kesou.transforms.catalog import assign, keys_of, pending


@dataclass(frozen=True)
class Reading(Work):
    """It is asked for the keys of raw pages."""

    readers: Mapping[str, str]  # each type's version

    def store(self) -> DocumentStore:
        return DocumentStore(str(self.results.folder), dict(self.readers))

    def __call__(self, rows: pa.Table) -> pa.Table:
        return self.transform(rows, *self.settings, readers=self.readers)

    def missing(self, keys: Keys) -> Keys:
        """What another version of the stage read with today's readers is taken over first."""
        read = self._read(self.results)
        unread = keys[~is_among(keys, read["raw_key"].to_numpy())]
        for folder in sorted(set(self.results.folder.parent.glob("*/")) - {self.results.folder}):
            unread = self._take_over(Parts(folder, self.results.schema), unread)
        return np.union1d(unread, self.due(keys))

    def due(self, keys: Keys) -> Keys:
        read = self._read(self.results)
        return due_keys(pa.table({"key": read["raw_key"], "deferred_at": read["deferred_at"]}), keys)

    def keyed(self, catalog: pa.Table) -> pa.Table:
        rows, read = pending(catalog), self._read(self.results)[::-1]  # the newest try first
        places = pc.index_in(keys_of(catalog, rows), read["raw_key"].combine_chunks())
        return assign(catalog, rows, key=read["key"].take(places))

    def _read(self, store: Parts, *more: str) -> pa.Table:
        """The documents of whole files, which alone name a reader, if that is one of today's."""
        rows = store.read(["key", "raw_key", "reader", "deferred_at", *more])
        return rows.filter(pc.is_in(rows["reader"], pa.array(self.readers.values(), rows["reader"].type)))

    def _take_over(self, other: Parts, keys: Keys) -> Keys:
        """Copy the documents of these raw pages, with an archive's members. Returns the keys that are left."""
        if not len(keys):
            return keys
        found = self._read(other, "members")
        found = found.filter(is_among(found["raw_key"].to_numpy(), keys) & found["deferred_at"].is_null().to_numpy())
        if len(found):
            wanted = np.append(found["key"].to_numpy(), pc.list_flatten(found["members"]).to_numpy())
            self.results.commit(self.results.draft(other.scan(wanted)))
        return keys[~is_among(keys, found["raw_key"].to_numpy())]
