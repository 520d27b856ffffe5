from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest

from kesou.storage.page_states import page_states
from kesou.storage.raw import page_row, raw_pages
from kesou.storage.workspace import Workspace

URL, NEW = "http://a.example/1", "http://a.example/2"


def state_after(tmp_path, *answers):
    rows = [page_row(NEW, "text/html", b"new home")]
    for night, answer in enumerate(answers):
        row = page_row(URL, "text/html", answer) if isinstance(answer, bytes) else {"url": URL, "status": answer}
        row["location"] = NEW if answer in (301, 302) else None
        rows.append(row | {"fetched_at": datetime(2027, 1, 1, tzinfo=UTC) + timedelta(days=night)})
    workspace = Workspace.open(tmp_path)
    raw_pages(workspace).append(pa.Table.from_pylist(rows, raw_pages(workspace).schema))
    return page_states(workspace).to_pylist()[0]


@pytest.mark.parametrize(
    ("answers", "state"),
    [
        ((b"a", 503, 503, None, 500), None),
        ((b"a", 404), None),
        ((b"a", 404, 304, 404), None),
        ((b"a", 404, 404), "gone"),
        ((b"a", 410, 410, 503), "gone"),
        ((b"a", 410, 410, 200), None),
        ((b"a", 302), None),
        ((b"a", 301), "redirect"),
        ((b"a", 301, 503), "redirect"),
        ((302,), "redirect"),
        ((302, 500), "failed"),
        ((404, 404), "failed"),
    ],
)
def test_a_page_leaves_only_on_evidence(tmp_path, answers, state):
    page = state_after(tmp_path, *answers)
    assert page["state"] == state
    assert (page["key"] is None) == (page["reason"] is not None) == (state is not None)


def test_the_latest_body_is_current_and_the_first_is_remembered(tmp_path):
    page = state_after(tmp_path, b"a", b"b", 304)
    assert page["key"] == page_row(URL, "text/html", b"b")["key"]
    assert page["first_key"] == page_row(URL, "text/html", b"a")["key"]
