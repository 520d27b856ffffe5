"""What the record says of a page after a history of nights, without a crawl."""

import random
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest
import time_machine

from kesou.crawl_policy.page_states import page_states, troubles
from kesou.crawl_policy.sketches import sketch_text
from kesou.spiders.revisits import History
from kesou.storage.raw import page_row, raw_pages
from kesou.storage.reasons import Reason
from kesou.storage.troubles import save_troubles
from kesou.storage.wordings import worded
from kesou.storage.workspace import Workspace
from support.school import sql

SITE = "http://a.example"
START = datetime(2027, 1, 1, tzinfo=UTC)
NOTICE = ("维护", "系统正在维护，请稍后再来访问本站。")


def text(seed, length=200):
    rng = random.Random(seed)
    return seed, "".join(chr(rng.randrange(0x4E00, 0x6000)) for _ in range(length))


WELL = {path: text(path) for path in ("/", "/1", "/2", "/3")}


class Record:
    def __init__(self, root):
        self.workspace, self._runs = Workspace.open(root), 0

    def night(self, day, answers, **fields):
        """An answer is a title and text, a status, or a status and a path. A 404 is asked for twice."""
        rows, self._runs = [], self._runs + 1
        for path, answer in answers.items():
            row = {"url": SITE + path, "status": answer, "origin": "crawl"}
            if isinstance(answer, tuple) and isinstance(answer[0], str):
                row = page_row(row["url"], "text/html", str(answer).encode()) | {
                    "sketch": sketch_text(*answer[:2])._replace(is_noindex="noindex" in answer)._asdict()
                }
            elif isinstance(answer, tuple):
                row |= {"status": answer[0], "location": SITE + answer[1]}
            row |= {"fetched_at": START + timedelta(days=day), "run": str(self._runs)} | fields
            rows += [row] * (2 if answer == 404 else 1)
        raw_pages(self.workspace).append(pa.Table.from_pylist(rows, raw_pages(self.workspace).schema))
        save_troubles(self.workspace, troubles(self.workspace))

    def states(self):
        """For a live page, the title of its version."""
        raw = raw_pages(self.workspace).read(["key", "body"]).to_pylist()
        titles = {row["key"]: row["body"].decode().split("'")[1] for row in raw if row["key"]}
        rows = page_states(self.workspace).to_pylist()
        assert all((row["key"] is None) == bool(row["reason"]) == bool(row["state"]) for row in rows)
        return {row["url"].removeprefix(SITE): row["state"] or titles[row["key"]] for row in rows}

    def problem(self):
        return troubles(self.workspace).sites.get("a.example")


@pytest.fixture
def record(tmp_path):
    record = Record(tmp_path)
    record.night(0, WELL)
    return record


@pytest.mark.parametrize(
    ("answers", "state"),
    [
        ((503, 503, None, 500), "/1"),
        ((410,), "/1"),
        ((410, 304, 410), "/1"),
        ((404,), "gone"),
        ((410, 410, 503), "gone"),
        ((404, 200), "/1"),
        (((302, "/2"),), "/1"),
        (((301, "/2"), 503), "redirect"),
        (((301, "/unfetched"),), "/1"),
        ((text("new"), 304), "new"),
        ((NOTICE,), "/1"),
        ((NOTICE, 304), "维护"),
        ((NOTICE, WELL["/1"], NOTICE), "/1"),
    ],
)
def test_on_a_well_site_a_page_leaves_only_on_evidence(record, answers, state):
    for day, answer in enumerate(answers, 1):
        record.night(day, {"/": 304, "/1": answer, "/3": 304})
    assert (record.states()["/1"], record.problem()) == (state, None)


def test_an_address_with_no_body_has_the_state_of_its_last_answer(record):
    record.night(1, {"/a": (302, "/"), "/b": (302, "/"), "/c": 404, "/robots.txt": 404})
    record.night(2, {"/b": 500})
    assert record.states() == {path: path for path in WELL} | {"/a": "redirect", "/b": "failed", "/c": "failed"}


@pytest.mark.parametrize(("answer", "state"), [(404, "gone"), (NOTICE, "gone"), ((301, "/"), "redirect")])
def test_only_a_state_that_lasts_through_runs_over_two_weeks_is_believed(record, answer, state):
    lessons = ["/1", "/2", "/3"]
    # One of these runs has a clock that is a year ahead, and a well night starts the count again.
    for day in (1, 6, 372, 12, 14, 15, 22, 28):
        record.night(day, WELL if day == 14 else {"/": 304} | dict.fromkeys(lessons, answer))
        assert [record.states()[path] for path in lessons] == lessons
        assert bool(record.problem()) == (day != 14)
    record.night(29, {"/": 304} | dict.fromkeys(lessons, answer))
    assert [record.states()[path] for path in lessons] == [state] * 3
    record.night(30, WELL)
    assert (record.states(), record.problem()) == ({path: path for path in WELL}, None)


def test_a_site_that_turns_noindex_is_in_trouble_until_that_has_lasted_for_two_weeks(record):
    def keys():
        return page_states(record.workspace)["key"].to_pylist()

    before, hidden = keys(), {path: (*answer, "noindex") for path, answer in WELL.items()}
    for day in (1, 8):
        record.night(day, hidden)
        assert (keys(), worded(record.problem())) == (
            before,
            "4 of 4 stored pages that were asked for are now marked noindex",
        )
    record.night(15, hidden)
    assert not {None, *before} & set(keys())
    record.night(16, hidden)
    assert record.problem() is None


def test_a_maintenance_page_is_no_success(record):
    for day, answers, last_success in ((1, dict.fromkeys(WELL, NOTICE), 0), (2, {"/": 304}, 0), (3, WELL, 3)):
        record.night(day, answers)
        assert sql(record.workspace.root, "SELECT last_success FROM sites") == [(START + timedelta(last_success),)]


@pytest.mark.parametrize("answer", [404, NOTICE, text("a long wall"), (301, "/")])
def test_a_run_that_was_cut_short_proves_nothing(record, answer):
    record.night(1, {"/1": answer})
    assert record.states()["/1"] == "/1"


@pytest.mark.parametrize(("old", "new", "is_trouble"), [(20, 200, False), (20, 10, True), (200, 200, True)])
def test_one_text_under_the_pages_own_titles_is_a_template_if_they_had_little_to_say(tmp_path, old, new, is_trouble):
    record = Record(tmp_path)
    record.night(0, {path: text(path, old) for path in WELL})
    record.night(1, {path: (path, text("shared", new)[1]) for path in WELL})
    assert bool(record.problem()) == is_trouble


@pytest.mark.parametrize("outage", [text("closed", 30), (302, "/wall")])
def test_a_past_outage_does_not_confirm_a_later_notice(record, outage):
    for day in (1, 10):
        record.night(day, dict.fromkeys(WELL, outage))
    record.night(16, WELL | {"/1": NOTICE})
    assert record.states()["/1"] == "/1"


def test_among_lost_pages_a_short_one_that_is_rewritten_is_kept_too(tmp_path):
    record = Record(tmp_path)
    record.night(0, WELL | {"/": text("/", 40)})
    record.night(1, {path: text(f"teaser of {path}", 30) for path in WELL})
    assert record.states() == {path: path for path in WELL}


def test_pages_stored_without_a_sketch_are_kept_too(tmp_path):
    record = Record(tmp_path)
    record.night(0, WELL, sketch=None)
    record.night(1, dict.fromkeys(WELL, NOTICE))
    assert record.states() == {path: path for path in WELL}
    assert "4 of 4 stored pages" in sql(tmp_path, "SELECT problem FROM sites")[0][0]


def test_the_newest_stored_version_wins_whatever_the_clock_said(record):
    for day, title in ((365, "ahead"), (2, "then"), (-9000, "behind")):
        record.night(day, {"/": 304, "/1": text(title), "/2": (title, WELL["/2"][1])})
        assert (record.states()["/1"], record.states()["/2"]) == (title, title)
    page = page_states(record.workspace).to_pylist()[1]
    assert (page["first_stored"], page["changed_at"]) == (START, START - timedelta(days=9000))


def test_an_older_web_archive_displaces_nothing(record):
    record.night(-30, {"/1": text("archived"), "/9": text("only there")}, origin="import", headers=b"Server: x\r\n")
    assert (record.states()["/1"], record.states()["/9"]) == ("/1", "only there")


def test_an_import_in_the_middle_of_a_crawl_does_not_make_two_runs_of_it(record):
    record.night(1, {"/1": NOTICE, "/": 304, "/3": 304}, run="crawl")
    record.night(1, {"/9": text("/9")}, origin="import")
    record.night(1, {"/1": 304, "/2": 304, "/3": 304}, run="crawl")
    assert record.states() == {path: path for path in [*WELL, "/9"]}


def test_a_validator_is_left_out_after_three_answers_of_304_or_a_month(record):
    def conditions(day):
        with time_machine.travel(START + timedelta(days=day)):
            return History(record.workspace).visits[f"{SITE}/1"].conditions

    record.night(1, {"/1": 200}, headers=b'ETag: "1"\r\n')
    assert (conditions(2), conditions(32)) == ({"If-None-Match": '"1"'}, {})
    for day in (2, 3, 4):
        record.night(day, {"/1": 304})
        assert bool(conditions(day + 1)) == (day < 4)


@pytest.mark.parametrize(
    ("status", "error"), [(204, None), (302, Reason.REDIRECT_LOOP), (200, Reason.NOT_A_DOCUMENT.of("x"))]
)
def test_an_answer_that_says_nothing_of_a_stored_page_does_not_put_off_its_revisit(record, status, error):
    record.night(20, {"/1": status}, error=error)
    with time_machine.travel(START + timedelta(days=21)):
        assert History(record.workspace).visits[f"{SITE}/1"].due_at(hub=0) == 0


@pytest.mark.parametrize("status", [204, 206])
def test_an_empty_answer_does_not_bring_back_a_page_that_was_removed(record, status):
    record.night(1, WELL | {"/1": 404})
    record.night(2, dict.fromkeys(WELL, status))
    assert record.states() == {path: path for path in WELL} | {"/1": "gone"}


def test_deleted_imports_go_at_once_and_are_no_trouble(tmp_path):
    record = Record(tmp_path)
    record.night(0, WELL, origin="import", sketch=None)
    record.night(0, dict.fromkeys(WELL, 410), origin="import")
    assert set(record.states().values()) == {"gone"}
    assert sql(tmp_path, "SELECT problem FROM sites") == [(None,)]
    record.night(0, {"/1": WELL["/1"]}, origin="import", sketch=None)
    assert record.states()["/1"] == "/1"


@pytest.mark.parametrize("seed", range(4))
def test_no_order_of_outages_and_half_nights_loses_a_page(record, seed):
    rng, pages = random.Random(seed), dict(WELL)
    for day in range(1, 13):
        if rng.random() < 0.3:
            pages[rng.choice(["/1", "/2", "/3"])] = text(f"edit {day}")
            record.night(day, pages)
        else:
            outage = rng.choice([404, 503, NOTICE, ("", ""), (302, "/wall"), (301, "/wall")])
            answers = dict.fromkeys(rng.sample(sorted(pages), rng.randint(1, 4)), outage)
            record.night(day, answers | ({"/wall": NOTICE} if outage in ((302, "/wall"), (301, "/wall")) else {}))
    assert record.states() | {"/wall": "failed"} == {path: page[0] for path, page in pages.items()} | {
        "/wall": "failed"
    }
    assert record.states().get("/wall", "failed") == "failed"


def test_a_text_has_the_sketch_that_earlier_releases_stored():
    sketch = sketch_text("维护", "系统正在维护，请稍后再来访问本站。𠀀 Sorry.", ["http://a.example/b"])
    assert sketch[:5] == (
        4182712522355662531,
        3977150497389820412,
        6294355645245719615,
        "k8B=h=`mPLS53:2MEIHY@c8QH9ABooC\\",
        17,
    )
