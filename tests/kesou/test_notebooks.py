import re
import shutil
from collections import defaultdict

import nbformat
import pytest
from nbclient import NotebookClient
from selectolax.lexbor import LexborHTMLParser

from kesou.notebooks import installing
from kesou.notebooks.installing import install_notebooks
from kesou.storage.reasons import Reason
from kesou.storage.sites import next_step
from support.department import CHAPTERS, FILLED, LONG_URL, MARKUP, WANTED
from support.workspaces import build, lessons, store


@pytest.fixture(scope="module")
def outputs(department, tmp_path_factory):
    """By workspace and notebook's number. `bare` has one page and no course, and `empty` has no page."""
    folder = tmp_path_factory.mktemp("notebooks")
    shutil.copytree(department, folder / "full")
    for name, pages in (("bare", lessons(1)), ("empty", {"http://a.example/": None})):
        (folder / name).mkdir()
        store(folder / name, pages)
        build(folder / name)
    # One kernel saves fourteen starts; each notebook still begins with no names.
    cells = []
    for root in sorted(folder.iterdir()):
        for file in sorted(install_notebooks(root).glob("*.ipynb")):
            start = nbformat.v4.new_code_cell(f"%reset -f\n__import__('os').chdir({str(file.parent)!r})")
            for cell in (start, *nbformat.read(file, 4).cells):
                cell.id, cell.metadata.place = str(len(cells)), [root.name, int(file.name[0])]
                cells.append(cell)
    found = defaultdict(list)
    for cell in NotebookClient(nbformat.v4.new_notebook(cells=cells)).execute().cells:
        found[tuple(cell.metadata.place)] += cell.get("outputs", ())
    return found


def plots(outputs):
    """The texts of each plot."""
    drawings = [output.data["image/svg+xml"] for output in outputs if "image/svg+xml" in output.get("data", ())]
    return [re.findall(r"<text[^>]*>([^<]*)", drawing) for drawing in drawings]


def tables(outputs):
    pages = [LexborHTMLParser(output.data["text/html"]) for output in outputs if "text/html" in output.get("data", ())]
    return [
        [[cell.text() for cell in row.css("td")] for row in page.css("tbody tr")] for page in pages if page.css("table")
    ]


def cells(outputs):
    return {cell for table in tables(outputs) for row in table for cell in row}


def printed(outputs):
    return "".join(output.get("text", "") for output in outputs)


@pytest.mark.slow
def test_each_notebook_runs_without_a_warning_and_draws_chinese_labels_and_plain_ticks(outputs):
    assert len(outputs) == 15
    assert [output for own in outputs.values() for output in own if output.get("name") == "stderr"] == []
    for number in range(1, 6):
        labels = "".join(label for plot in plots(outputs["full", number]) for label in plot)
        assert re.search("[一-鿿]", labels)
        assert "mathdefault" not in labels


@pytest.mark.slow
def test_both_thresholds_are_marked(outputs):
    marks = [label for plot in plots(outputs["full", 3]) for label in plot if label.startswith("阈值")]
    assert len(marks) >= 2
    assert marks[0] == "阈值 0.5"


@pytest.mark.slow
def test_without_a_course_there_is_a_message(outputs):
    for number in (2, 3):
        assert "course" in printed(outputs["bare", number])
    assert "no threshold" in printed(outputs["bare", 3])


@pytest.mark.slow
def test_empty_chapters_lead_the_gaps(outputs):
    chapters = [chapter for _, chapter, *_ in tables(outputs["full", 2])[0]]
    assert (set(chapters[:6]), set(chapters[6:])) == (set(CHAPTERS) - set(FILLED), set(FILLED))


@pytest.mark.slow
def test_tables_hold_addresses_advice_and_queries_whole_and_as_text(outputs):
    assert next_step(Reason.HTTP_REFUSED, "closed.example") in cells(outputs["full", 1])
    assert any(cell.endswith("/数学组/期中/试卷.pdf") for cell in cells(outputs["full", 1]))
    assert {LONG_URL, f"{MARKUP}教案"} <= cells(outputs["full", 4])
    assert set(WANTED) <= cells(outputs["full", 5])


def test_an_edited_notebook_is_kept_and_an_earlier_version_s_is_renewed(tmp_path, monkeypatch):
    edited, damaged, earlier = sorted(install_notebooks(tmp_path).iterdir())[:3]
    shipped = earlier.read_bytes()
    for file, source in ((edited, "mine"), (earlier, "earlier")):
        nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)]), file)
    damaged.write_text("mine")
    monkeypatch.setattr(installing, "_SUPERSEDED", {installing._digest(earlier)})
    install_notebooks(tmp_path)
    assert ("mine" in edited.read_text(), damaged.read_text(), earlier.read_bytes()) == (True, "mine", shipped)
