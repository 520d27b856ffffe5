"""The stages' contract: what a result's key covers, and what it takes to add a stage."""

import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from msgspec.structs import replace

import kesou
from kesou.flows import stages, versions
from kesou.inputs.corrections import write_correction
from kesou.storage.workspace import Workspace
from kesou.transforms.catalog import keys_of, pending
from kesou.transforms.reading import extract, readers
from kesou.transforms.reading.document import TimedOutError
from kesou.transforms.reading.formats import READER_MODULES
from kesou.transforms.stage import Outcome, Stage
from support.sample_archives import zip_file
from support.sample_files import pptx_file
from support.workspaces import build, lesson, lessons, pack_samples, store, write_samples

LENGTHS = pa.schema({"key": pa.uint64(), "characters": pa.int32()})


def count_characters(documents):
    return pa.table([documents["key"], pc.utf8_length(documents["text"])], LENGTHS)


def enter_lengths(corpus):
    keys = corpus.catalog["key"].fill_null(0).to_numpy()
    assert len(keys_of(corpus.catalog, pending(corpus.catalog))) == 3
    catalog = corpus.catalog.append_column("characters", corpus.results["measure"].fetch(keys, ["characters"])[0])
    return Outcome(catalog.drop_columns("title").append_column("title", pa.nulls(len(catalog))))


def test_a_new_stage_is_one_entry_and_writes_only_its_own_columns(tmp_path, monkeypatch):
    measure = Stage(
        name="measure",
        source="extract",
        transform=count_characters,
        schema=LENGTHS,
        finish=enter_lengths,
        writes=["characters"],
    )
    monkeypatch.setattr(stages, "STAGES", [stages.STAGES[0], measure, *stages.STAGES[1:]])
    monkeypatch.setattr(count_characters, "__module__", "support.workspaces")
    store(tmp_path, lessons(3))
    assert build(tmp_path)["measure"].worked == 3
    rows = kesou.open(tmp_path).sql("SELECT title, characters = length(text) FROM pages ORDER BY url").fetchall()
    assert rows == [(f"第{number}课", True) for number in range(3)]


def test_a_correction_does_not_score_the_library_again(tmp_path):
    write_samples(tmp_path, pack_samples()[::4])
    store(tmp_path, lessons(8))
    build(tmp_path)
    write_correction(Workspace.open(tmp_path), "http://a.example/1.html", [("数学", "数列")])
    tallies = build(tmp_path)
    assert [tallies[stage].worked for stage in ("extract", "dedup", "segment", "relevance")] == [0] * 4


def test_changed_code_redoes_its_stage_and_those_that_read_it(tmp_path):
    code, root = tmp_path / "code", tmp_path / "workspace"
    shutil.copytree(Path(kesou.__file__).parent, code / "kesou", ignore=shutil.ignore_patterns("demo_web", "packs"))
    root.mkdir()
    script = """
from kesou.flows.plan import plan_build, read_inputs
from kesou.storage.workspace import Workspace
workspace = Workspace.open("../workspace")
print(plan_build(workspace, read_inputs(workspace)).versions)"""

    def versions_after(*edited):
        for name in edited:
            with (code / "kesou" / name).open("a") as file:
                file.write("\n")
        return eval(subprocess.check_output([sys.executable, "-c", script], cwd=code))

    def changed(old, new):
        return {name for name in old if old[name] != new[name]} - {"build"}

    first = versions_after()
    second = versions_after("transforms/dedup/candidates.py", "settings.py", "search/engine.py")
    assert changed(first, second) == {"dedup"}
    third = versions_after("transforms/segment/keywords.py")
    assert changed(second, third) >= {"segment", "relevance", "index"}
    # The documents' keys tell the later stages what a reader has changed.
    assert changed(third, versions_after("transforms/reading/office/pptx_reader.py")) - {"ocr"} == {"extract"}


def test_a_new_version_of_a_reader_library_reads_the_pages_again(tmp_path, monkeypatch):
    store(tmp_path, lessons(2))
    build(tmp_path)
    installed = versions._library_version
    monkeypatch.setattr(versions, "code_version", versions.code_version.__wrapped__)
    monkeypatch.setattr("kesou.flows.plan.code_version", versions.code_version)
    assert build(tmp_path) == {}
    monkeypatch.setattr(versions, "_library_version", lambda name: "99" if name == "turbohtml" else installed(name))
    assert build(tmp_path)["extract"].worked == 2


def test_a_changed_reader_rereads_its_own_files_and_only_changed_documents_go_on(tmp_path, monkeypatch):
    def worked_after_editing(name):
        def edited(file):
            version, imported = read_module(file)
            return version + "edited" * (file.name == name), imported

        monkeypatch.setattr(versions, "_read_module", edited)
        tallies = build(tmp_path)
        return [tallies[stage].worked for stage in ("extract", "dedup", "segment", "index")]

    read_module, notes = (
        versions._read_module,
        {"http://a.example/n.md": ("text/markdown", "# 圆\n\n圆的方程。".encode())},
    )
    monkeypatch.setattr("kesou.flows.plan.code_version", versions.code_version.__wrapped__)
    slides = ("", pptx_file("椭圆", "椭圆的离心率小于一。"))
    archive = ("", zip_file({"抛物线.txt": "抛物线的焦点到准线的距离。"}))
    store(tmp_path, lessons(3) | notes | {"http://a.example/1.pptx": slides, "http://a.example/1.zip": archive})
    build(tmp_path)
    assert worked_after_editing("pptx_reader.py") == [2, 0, 0, 0]  # the archive might hold slides
    read = readers._read
    monkeypatch.setattr(readers, "_read", lambda *file: replace(read(*file), title="圆的方程"))
    assert worked_after_editing("plain_text.py") == [2, 2, 2, 2]
    library = kesou.open(tmp_path)
    assert library.sql("SELECT count(*), count(DISTINCT url) FROM passages").fetchall() == [(6, 6)]
    assert library.sql("SELECT title FROM pages WHERE filetype = 'md'").fetchall() == [("圆的方程",)]


def test_every_library_is_found_without_the_slow_search(monkeypatch):
    monkeypatch.setattr(versions, "_library_version", versions._library_version.__wrapped__)
    monkeypatch.setattr(versions, "_installed", lambda: pytest.fail("name the library in _DISTRIBUTIONS"))
    assert all(map(versions.code_version.__wrapped__, [stages.__name__, *READER_MODULES["zip"]]))
    assert versions._library_version("Stemmer") == metadata.version("pystemmer")


def test_a_timeout_is_tried_again_and_does_not_slow_every_build(tmp_path, monkeypatch):
    def too_slow(_):
        raise TimedOutError("took more than 4 seconds to read")

    def states(root):
        return kesou.open(root).sql("SELECT state, length > 0 FROM pages").fetchall()

    for name in ("busy", "hopeless"):
        (tmp_path / name).mkdir()
        store(tmp_path / name, {"http://a.example/": lesson("数列", pack_samples()[0][1])})
    with monkeypatch.context() as busy:
        busy.setattr(extract, "_ask_reader", too_slow)
        build(tmp_path / "busy")
        assert [bool(build(tmp_path / "hopeless")) for _ in range(4)] == [True, True, True, False]
    assert states(tmp_path / "busy") == states(tmp_path / "hopeless") == [("unreadable", None)]
    build(tmp_path / "busy")
    assert (states(tmp_path / "busy"), build(tmp_path / "busy")) == ([("indexed", True)], {})


def test_a_fresh_build_does_everything_again_under_a_reader(tmp_path):
    store(tmp_path, lessons(4))
    build(tmp_path)
    reader = kesou.open(tmp_path)
    tallies = build(tmp_path, fresh=True)
    assert [tallies[stage].worked for stage in ("extract", "dedup", "segment", "classify")] == [4] * 4
    query = "FROM pages ORDER BY url"
    assert reader.sql(query).fetchall() == reader.latest().sql(query).fetchall()
    assert build(tmp_path) == {}
