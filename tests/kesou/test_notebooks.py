import shutil

import nbformat
from nbclient import NotebookClient

from kesou.scaffold import install_notebooks


def test_each_notebook_runs_on_the_demo_and_draws_chinese_labels(demo, tmp_path):
    files = sorted(install_notebooks(shutil.copytree(demo, tmp_path / "demo")).glob("*.ipynb"))
    assert len(files) == 5
    # One kernel saves four starts; each notebook still begins with no names.
    cells = []
    for file in files:
        cells += [nbformat.v4.new_code_cell("%reset -f"), *nbformat.read(file, 4).cells]
        for cell in cells:
            cell.id = str(id(cell))
            cell.metadata.setdefault("file", file.name)
    notebook = nbformat.v4.new_notebook(cells=cells)
    NotebookClient(notebook, resources={"metadata": {"path": files[0].parent}}).execute()
    outputs = [(cell.metadata.file, output) for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output for _, output in outputs if output.get("name") == "stderr"] == []
    plots = [
        (name, output.data["image/svg+xml"]) for name, output in outputs if "image/svg+xml" in output.get("data", ())
    ]
    assert {name for name, svg in plots if any("一" <= letter <= "鿿" for letter in svg)} == {
        file.name for file in files
    }


def test_an_edited_notebook_is_kept(tmp_path):
    (install_notebooks(tmp_path) / "1-crawl.ipynb").write_text("mine")
    assert (install_notebooks(tmp_path) / "1-crawl.ipynb").read_text() == "mine"
