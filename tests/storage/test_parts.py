import random

import numpy as np
import pyarrow as pa
import pytest

from kesou.storage.parts import Parts
from kesou.storage.spool import TextSpool

SCHEMA = pa.schema([("key", pa.uint64()), ("text", pa.string())])


def rows(*keys):
    return pa.table({"key": keys, "text": [f"page {key}" for key in keys]}, SCHEMA)


def test_fetch_answers_in_the_order_asked_with_nulls_for_unknown_keys(tmp_path):
    parts = Parts(tmp_path, SCHEMA)
    parts.append(rows(1, 2**63 + 5))
    parts.append(rows(3, 1))
    found = parts.fetch(np.array([3, 9, 2**63 + 5, 1], np.uint64), ["text"])
    assert found["text"].to_pylist() == ["page 3", None, f"page {2**63 + 5}", "page 1"]
    assert sum(map(len, parts.scan(np.array([1], np.uint64)))) == 1


def test_a_draft_is_not_in_the_table(tmp_path):
    parts = Parts(tmp_path, SCHEMA)
    parts.draft([rows(1)])
    assert len(parts.read()) == 0


@pytest.mark.parametrize("seed", range(5))
def test_any_mix_of_appends_and_merges_keeps_each_row_once_and_in_order(tmp_path, seed):
    rng, parts, appended = random.Random(seed), Parts(tmp_path, SCHEMA), []
    for key in range(1, 25):
        parts.append(rows(key))
        appended.append(key)
        if rng.random() < 0.4:
            start = rng.randrange(len(parts.files()))
            group = parts.files()[start : start + rng.randint(1, 4)]
            parts.commit(parts.draft(pa.parquet.ParquetFile(file).read() for file in group), replacing=group)
        assert parts.read()["key"].to_pylist() == appended
    assert len(parts.files()) < len(appended)


def test_a_spool_gives_the_newest_text_of_each_key_in_any_order(tmp_path):
    parts = Parts(tmp_path, SCHEMA)
    parts.append(rows(1, 2, 3))
    parts.append(pa.table({"key": [2, 4], "text": ["第二版", None]}, SCHEMA))
    spool = TextSpool(parts, np.array([4, 2, 1, 9], np.uint64))
    assert dict(spool) == {1: "page 1", 2: "第二版", 4: ""}
    assert set(tmp_path.iterdir()) == set(parts.files())
