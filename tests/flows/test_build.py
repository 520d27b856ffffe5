import gc
import shutil

import pytest

import kesou
from kesou.inputs.corrections import write_correction
from kesou.samples import read_training_set
from kesou.storage.errors import KesouError
from kesou.storage.housekeeping import keep_house
from kesou.storage.snapshots import all_snapshots
from kesou.storage.workspace import Workspace
from kesou.withdrawing import roll_back
from support.workspaces import build, lesson, lessons, pack_samples, store, write_samples

A, B, C = (f"http://a.example/{name}.html" for name in "abc")
SEQUENCES = next(text for chapter, text in pack_samples() if chapter == "数列")
CANTEEN = "学校食堂本周起调整供餐时间，午餐提前到十一点半，请各班按顺序就餐，注意节约粮食。"


def page(root, url, columns):
    return kesou.open(root).sql(f"SELECT {columns} FROM pages WHERE url = ?", [url]).fetchall()[0]


def found(library, query):
    return [hit.url for hit in library.search(query).hits]


def test_a_copy_passes_its_links_to_the_original_and_takes_over_when_that_goes(tmp_path):
    store(tmp_path, {B: lesson("数列", SEQUENCES)})
    store(tmp_path, {A: lesson("数列", SEQUENCES), C: lesson("通知", CANTEEN, [(A, "名师讲义")])})
    build(tmp_path)
    assert page(tmp_path, A, "state, duplicate_of") == ("duplicate", B)
    assert page(tmp_path, B, "anchors, authority") == ("名师讲义", 1)
    assert B in found(kesou.open(tmp_path), "名师讲义")

    store(tmp_path, {B: None})
    build(tmp_path)
    assert (page(tmp_path, A, "state"), page(tmp_path, B, "state, text")) == (("indexed",), ("gone", None))


def test_links_to_a_script_stub_count_for_where_it_leads(tmp_path):
    stub = f'<script>location.href="{B}"</script>'
    store(tmp_path, {A: stub, B: lesson("数列", SEQUENCES), C: lesson("通知", CANTEEN, [(A, "旧址")])})
    build(tmp_path)
    assert page(tmp_path, A, "state, redirects_to") == ("redirect", B)
    assert page(tmp_path, B, "anchors") == ("旧址",)
    assert kesou.open(tmp_path).sql("SELECT target FROM links WHERE source = ?", [C]).fetchall() == [(B,)]


def test_a_link_to_a_folder_counts_for_its_index_file(tmp_path):
    index = "http://a.example/sequences/index.html"
    store(tmp_path, {index: lesson("数列", SEQUENCES), C: lesson("通知", CANTEEN, [("/sequences/", "名师讲义")])})
    build(tmp_path)
    assert page(tmp_path, index, "anchors") == ("名师讲义",)


def test_an_attachment_takes_its_date_from_the_page_that_offers_it(tmp_path):
    file = "http://a.example/download.jsp?id=3"
    offer = lesson("教案下载", f"发布时间：2026-09-01\n{CANTEEN}", [(file, "高二数列教案")])
    store(tmp_path, {A: offer, file: ("text/plain", SEQUENCES.encode())})
    build(tmp_path)
    assert page(tmp_path, file, "offered_by, published::TEXT, grade") == (A, "2026-09-01", "高二")
    assert file in found(kesou.open(tmp_path), '"高二数列教案"')


def test_a_correction_beats_the_filter_and_the_classifier_and_becomes_a_sample(tmp_path):
    write_samples(tmp_path, pack_samples())
    store(tmp_path, {A: lesson("数列", SEQUENCES), B: lesson("通知", CANTEEN)})
    build(tmp_path)
    assert (page(tmp_path, A, "chapter"), page(tmp_path, B, "state")) == (("数列",), ("off_topic",))

    write_correction(Workspace.open(tmp_path), A, [])
    write_correction(Workspace.open(tmp_path), B, [("数学", "统计")])
    build(tmp_path)
    assert page(tmp_path, A, "state, chapter, corrected") == ("indexed", None, True)
    assert page(tmp_path, B, "state, chapter, corrected") == ("indexed", "统计", True)
    library = kesou.open(tmp_path)
    assert library.sql("SELECT url, chapter FROM labels WHERE accepted").fetchall() == [(B, "统计")]
    assert library.classify([CANTEEN])[0][0].chapter == "统计"


def test_a_picture_among_the_samples_is_passed_over_unless_it_is_the_only_one(tmp_path):
    chapter = tmp_path / "courses" / "数学" / "数列"
    chapter.mkdir(parents=True)
    (chapter / "板书.png").write_bytes(b"\x89PNG" + bytes(100))
    with pytest.raises(KesouError, match="png is no sample"):
        read_training_set(Workspace.open(tmp_path))
    (chapter / "讲义.txt").write_text(SEQUENCES)
    training_set = read_training_set(Workspace.open(tmp_path))
    assert ([sample.title for sample in training_set.chapters], len(training_set.skipped)) == (["讲义"], 1)


def test_a_topic_from_the_seed_pages_is_pinned_to_their_first_fetch(tmp_path):
    (tmp_path / "seeds.txt").write_text(A)
    store(tmp_path, {A: f'<script>location.href="{B}"</script>', B: lesson("数列", SEQUENCES)})
    store(tmp_path, {B: lesson("通知", CANTEEN)})
    assert [sample.title for sample in read_training_set(Workspace.open(tmp_path)).topic] == ["数列"]


def test_a_collapse_is_held_back_unless_the_user_asked_for_it(tmp_path):
    pages = lessons(30)
    store(tmp_path, pages)
    build(tmp_path)
    store(tmp_path, dict.fromkeys(list(pages)[:20]))
    (tmp_path / "synonyms.txt").write_text("教案,教学设计")
    with pytest.raises(KesouError, match=r"Held back.*20 of its 30 pages \(20 gone\)"):
        build(tmp_path)
    assert kesou.open(tmp_path).search("site:a.example").total == 30
    assert build(tmp_path, "build.max_shrink=1")["publish"].kept == 10
    assert build(tmp_path, 'crawl.deny=["a.example"]')["publish"].kept == 0


def test_a_reader_holds_its_snapshot_through_builds_and_housekeeping(tmp_path):
    store(tmp_path, {A: lesson("数列", SEQUENCES)})
    build(tmp_path)
    library = kesou.open(tmp_path)
    lazy = library.sql("SELECT count(*) FROM fetches")
    workspace = Workspace.open(tmp_path, ["build.keep_snapshots=1"])
    for night in range(3):
        store(tmp_path, {A: lesson("通知", f"{CANTEEN}第{night}夜")})
        build(tmp_path)
        keep_house(workspace)
    assert lazy.fetchall()[0] == (1,)
    assert library.sql("SELECT count(*) FROM fetches").fetchall()[0] == (4,)
    assert library.sql("SELECT title FROM pages WHERE text IS NOT NULL").fetchall() == [("数列",)]
    assert (found(library, "数列"), found(library.latest(), "数列")) == ([A], [])

    del library, lazy
    gc.collect()
    assert keep_house(workspace) == 1
    assert len(list((tmp_path / "data" / "raw").iterdir())) == 1


def test_many_nights_do_not_mean_many_files(tmp_path):
    workspace, counts = Workspace.open(tmp_path, ["build.keep_snapshots=2"]), []
    for night in range(12):
        store(tmp_path, {f"http://a.example/{night}": lesson(f"第{night}课", pack_samples()[night][1])})
        build(tmp_path)
        keep_house(workspace)
        counts.append(len(list(tmp_path.rglob("*.parquet"))))
    assert counts[-1] == counts[5]
    assert kesou.open(tmp_path).sql("SELECT count(text) FROM pages").fetchall()[0] == (12,)


def test_rollback_and_a_deny_rule_reach_every_snapshot(tmp_path):
    store(tmp_path, {A: lesson("数列", SEQUENCES, [(B, "通知")]), B: lesson("通知", CANTEEN, [(A, "数列")])})
    build(tmp_path)
    store(tmp_path, {B: None})
    build(tmp_path)
    workspace = Workspace.open(tmp_path)
    assert roll_back(workspace) == all_snapshots(workspace)[0]
    library = kesou.open(tmp_path)
    assert found(library, "食堂") == [B]

    (tmp_path / "kesou.toml").write_text(f'crawl.deny = ["{B}"]')
    assert found(library, "食堂") == []
    assert library.sql("SELECT state, title, text FROM pages WHERE url = ?", [B]).fetchall() == [("denied", None, None)]
    assert library.sql("FROM links").fetchall() == library.sql("FROM terms WHERE term = '食堂'").fetchall() == []


def test_a_list_of_people_appears_in_no_view(tmp_path):
    people = "\n".join(f"王{chr(0x4E00 + n)}，联系电话 138001380{n:02d}。" for n in range(30))
    store(tmp_path, {A: lesson("通讯录", people, [(B, "13800138007")]), B: lesson("数列", SEQUENCES)})
    build(tmp_path)
    library = kesou.open(tmp_path)
    assert page(tmp_path, A, "state") == ("personal_data",)
    for (view,) in library.sql("SHOW TABLES").fetchall():
        assert "13800138007" not in str(library.sql(f"FROM {view}").fetchall()), view


def test_a_workspace_can_be_moved_and_a_newer_format_is_refused(tmp_path):
    old, new = tmp_path / "old", tmp_path / "新 的 'home' [*]"
    old.mkdir()
    store(old, {A: lesson("数列", SEQUENCES)})
    build(old)
    shutil.move(old, new)
    assert (found(kesou.open(new), "数列"), page(new, A, "title"), build(new)) == ([A], ("数列",), {})

    (new / "data" / "FORMAT").write_text("4")
    with pytest.raises(KesouError, match=r"format 4.*Upgrade"):
        kesou.open(new)
