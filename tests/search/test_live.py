"""Following new snapshots and edited settings."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from kesou.search.live import LiveEngine
from kesou.storage.errors import KesouError
from kesou.storage.snapshots import Snapshot
from kesou.storage.workspace import Workspace
from support.library import publish


def test_no_search_fails_while_snapshots_are_published(tmp_path):
    live = LiveEngine(Workspace.open(tmp_path, ["search.cache_size=0"]))
    with pytest.raises(KesouError, match="no library yet"):
        live.current()
    publish(tmp_path, ["椭圆"])
    first = live.current()
    assert live.current() is first
    done = threading.Event()

    def keep_searching():
        totals = []
        while not done.wait(0.002):
            totals.append(live.current().search("椭圆").total)
        return totals

    with ThreadPoolExecutor() as pool:
        searchers = [pool.submit(keep_searching) for _ in range(3)]
        try:
            for count in (2, 3, 4):
                publish(tmp_path, ["椭圆"] * count)
        finally:
            done.set()
    assert all(searcher.result() == sorted(searcher.result()) != [] for searcher in searchers)
    assert live.current().search("椭圆").total == 4
    assert LiveEngine(Workspace.open(tmp_path), first.snapshot.id).current().search("椭圆").total == 1


def test_a_replaced_snapshot_is_let_go_at_once(tmp_path):
    publish(tmp_path, ["椭圆"])
    live = LiveEngine(Workspace.open(tmp_path))
    live.current().search("椭园")
    old = Snapshot(live.current().snapshot.folder)
    publish(tmp_path, ["数列"])
    live.current()
    old.retire()
    assert not old.manifest_file.exists()


def test_a_deny_rule_applies_at_once_and_outlives_a_broken_edit(tmp_path):
    publish(tmp_path, ["椭圆", "椭圆"])
    live = LiveEngine(Workspace.open(tmp_path))
    assert live.current().search("椭圆").total == 2
    for settings in ('[crawl]\ndeny = ["school.test/0"]', "[crawl]\ndeny = ["):
        (tmp_path / "kesou.toml").write_text(settings)
        assert live.current().search("椭圆").total == 1


def test_a_snapshot_that_cannot_be_opened_leaves_the_last_one_serving(tmp_path):
    publish(tmp_path, ["椭圆"])
    live = LiveEngine(Workspace.open(tmp_path))
    live.current()
    publish(tmp_path, ["椭圆", "椭圆"])
    shutil.rmtree(max(tmp_path.glob("data/snapshots/*/index")))
    assert live.current().search("椭圆").total == 1
