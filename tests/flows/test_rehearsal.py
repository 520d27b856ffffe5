import pytest

import kesou
from kesou.scaffold import create_workspace
from kesou.transforms.classify.course_model import Training
from support.school import sql
from support.workspaces import build, lesson, pack_samples, store

FILED = "SELECT url, chapters, chapter_score, corrected FROM pages ORDER BY url"


@pytest.mark.slow
def test_a_correction_is_fitted_in_another_process_and_files_as_a_fresh_build_does(prefect, tmp_path, monkeypatch):
    create_workspace(tmp_path, ["senior-math"])
    samples = pack_samples()[::20]
    store(tmp_path, {f"http://a.example/{n}": lesson(f"第{n}课", text) for n, (_, text) in enumerate(samples)})
    build(tmp_path)
    before = sql(tmp_path, FILED)
    correction = f"url,course,chapter\nhttp://a.example/0,senior-math,{samples[-1][0]}\n"
    (tmp_path / "corrections.csv").write_text(correction, "utf-8")
    with monkeypatch.context() as patch:
        patch.setattr(Training, "__init__", lambda *_: pytest.fail("the build fitted the classifier itself"))
        (classify,) = (record for record in kesou.build(tmp_path) if record.stage == "classify")
    rehearsed = sql(tmp_path, FILED)
    assert classify.worked == classify.kept > 0
    kesou.build(tmp_path, fresh=True)
    assert before != rehearsed == sql(tmp_path, FILED)
