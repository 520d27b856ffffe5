"""Whatever happens to derived data, a build makes it again; whatever a file holds, it stops no build."""

import shutil

import pyarrow as pa
import pytest

import kesou
from kesou.importing.importer import import_paths
from kesou.storage import schemas
from kesou.storage.errors import KesouError
from kesou.storage.housekeeping import keep_house
from kesou.storage.workspace import Workspace
from support.workspaces import Notes, build, lesson, lessons, store


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("whole")
    store(root, lessons(6))
    build(root)
    store(root, lessons(3, "http://b.example"))
    build(root)
    return root


@pytest.fixture
def root(built, tmp_path):
    return shutil.copytree(built, tmp_path / "copy")


def contents(root):
    library = kesou.open(root)
    found = sorted(hit.url for hit in library.search("课", limit=20).hits)
    return found, [library.sql(f"FROM {view} ORDER BY ALL").fetchall() for view in ("pages", "terms", "fetches")]


def cut(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


def scribble(file):
    content = bytearray(file.read_bytes())
    content[40 : len(content) // 2] = bytes(len(content) // 2 - 40)
    file.write_bytes(content)


def largest(root, pattern):
    current = (root / "data" / "CURRENT").read_text().strip()
    files = filter(lambda path: path.is_file(), root.glob(f"data/{pattern.format(current)}"))
    return max(files, key=lambda file: file.stat().st_size)


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("snapshots/{}/index/**/*", cut),
        ("snapshots/{}/index/**/*", scribble),
        ("snapshots/{}/manifest.json", cut),
        ("snapshots/{}/catalog.parquet", cut),
        ("derived/extract/*/*", cut),
        ("derived/extract/*/*", scribble),
        ("derived/segment/*/*", lambda file: file.unlink()),
        ("CURRENT", cut),
        ("CURRENT", lambda file: shutil.rmtree(file.parent / "derived")),
        ("CURRENT", lambda file: shutil.rmtree(file.parent / "snapshots")),
    ],
)
def test_a_build_remakes_what_is_damaged_and_readers_say_so_in_one_line(built, root, pattern, damage):
    damage(largest(root, pattern))
    if damage is not scribble:
        with pytest.raises(KesouError, match=r"\A.*Run `kesou build`.*\Z"):
            contents(root)
    assert build(root)
    assert contents(root) == contents(built)
    keep_house(Workspace.open(root))
    assert (contents(root), build(root)) == (contents(built), {})


def test_a_damaged_raw_part_is_set_aside_and_named(root):
    part = max(root.glob("data/raw/*.parquet"))
    cut(part)
    content, notes = part.read_bytes(), Notes()
    with pytest.raises(KesouError, match=f"{part.name} is missing or damaged"):
        contents(root)
    with pytest.raises(KesouError, match=f"{part.name} is missing or damaged"):
        import_paths(Workspace.open(root), [root / "data" / "FORMAT"], print)
    build(root, notes=notes)
    assert part.name in notes[0] and "set aside" in notes[0]
    keep_house(Workspace.open(root))
    assert (root / "data" / "damaged" / "raw" / part.name).read_bytes() == content
    assert len(contents(root)[0]) == 6


def test_damage_inside_a_raw_part_is_found_when_it_is_read(root):
    scribble(max(root.glob("data/raw/*.parquet")))
    build(root, fresh=True)
    assert (len(contents(root)[0]), len(list(root.glob("data/damaged/raw/*")))) == (6, 1)


def test_a_book_and_a_page_of_thousands_of_links_are_read(tmp_path):
    book = "\n".join(f"第{number}节讲的是数列的第{number * 7}项，请大家认真完成练习。" for number in range(24_000))
    links = [(f"/{number:0140}.html", f"第{number}份教案") for number in range(7000)]
    store(tmp_path, {"http://a.example/book": lesson("全书", book), "http://a.example/": lesson("目录", "", links)})
    build(tmp_path)
    library = kesou.open(tmp_path)
    assert [hit.url for hit in library.search('"第23999节"').hits] == ["http://a.example/book"]
    assert library.sql("SELECT max(length) > 600000, (SELECT count(*) FROM links) FROM pages").fetchall() == [
        (True, 7000)
    ]


def test_no_stored_column_is_limited_to_two_gibibytes():
    for schema in (value for value in vars(schemas).values() if isinstance(value, pa.Schema)):
        assert not [field.name for field in schema if field.type in (pa.string(), pa.binary())]


def test_snapshots_stay_in_order_after_a_run_with_the_clock_ahead(root):
    newest = max(root.glob("data/snapshots/*"))
    shutil.copytree(newest, newest.with_name("20990101-000000-000"))
    newest.with_name("20990101-000000-001").mkdir()  # as a killed build leaves it
    build(root, fresh=True)
    assert kesou.open(root).snapshot.id == kesou.open(root).snapshots()[-1] == "20990101-000000-002"
