"""Picking problems, keeping worksheets, and correcting a card."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from kesou.inputs.corrections import read_passage_corrections, write_correction
from kesou.restricting import restrict, unrestrict
from support.drives import Drive, prose
from support.school_staff import add_staff
from support.served import client_of, read, served, texts
from support.workspaces import build, pack_samples, write_samples

SEQUENCES = [
    "等差数列的首项为1",
    "公差为2",
    "等比数列的公比为3",
    "数列的前n项和为S",
    "数列满足递推公式",
    "通项公式已给出",
]


def paper(seed, choices=4):
    rng = random.Random(seed)
    lines = ["一、单选题"]
    for n in range(1, choices + 1):
        stem = "，".join(rng.sample(SEQUENCES, 4))
        lines += [
            f"{n}．已知{prose(10 * seed + n, 1)}{stem}，则下列正确的是（  ）",
            "A．1  B．2  C．3  D．4",
            "【答案】B",
        ]
    return "\n".join([*lines, "二、解答题", f"{choices + 1}．已知等差数列{prose(seed, 1)}求它的前n项和。"])


@pytest.fixture(scope="module")
def school(tmp_path_factory):
    drive = Drive(tmp_path_factory.mktemp("basket"))
    write_samples(drive.root, pack_samples()[::2])
    for name, text in {
        "甲.txt": paper(1),
        "乙.txt": paper(2),
        "期中/丙.txt": paper(3),
        "甲的副本.txt": paper(1),
    }.items():
        drive.write(name, text)
    drive.night()
    headers = add_staff(drive.workspace)
    with served(drive.root) as client:
        yield drive, client, headers


@pytest.fixture
def client(school):
    _, client, headers = school
    client.headers.update(headers["member"])
    client.post("/worksheets/basket/finish")
    return client


def ids_of(drive, name):
    passages = drive.library._engine.stored((drive / name).as_uri()).passages
    return [each.id for each in passages if each.type == "problem"]


def act(client, action, worksheet="basket", **fields):
    answer = client.post(f"/worksheets/{worksheet}/{action}", data=fields, headers={"accept": "application/json"})
    return answer.json()["ids"] if answer.status_code == 200 else answer.status_code


def kept(client, **fields):
    return client.post("/worksheets/basket/describe", data=fields).headers["location"].partition("?")[0]


def test_she_adds_reorders_sets_marks_and_is_warned(school, client):
    own, copy = ids_of(school[0], "甲.txt"), ids_of(school[0], "甲的副本.txt")
    assert act(client, "add", id=[own[4], own[0], own[1], own[0]]) == [own[0], own[1], own[4]]
    assert act(client, "down", id=own[0]) == act(client, "down", id=own[0]) == [own[1], own[0], own[4]]
    act(client, "room", id=own[1], marks=2.5)
    act(client, "add", id=copy[0])
    page = read(client, "/basket")
    assert texts(page, "h1") == ["试题篮 4 题，22.5 分"]
    assert texts(page, ".warning") == ["与第 3 题重复", "与第 2 题重复", "没有答案"]
    assert texts(read(client, "/search?unit=problem"), "#basket") == ["试题篮 4"]
    assert (act(client, "add", id="0" * 16), act(client, "room", id=own[0], marks=-1)) == (404, 422)
    assert len(act(client, "add", url="file:///%E5%85%B1%E4%BA%AB/%E4%B9%99.txt")) == 9


def test_filling_passes_over_problems_that_only_touch_on_the_chapter(tmp_path):
    drive, other = Drive(tmp_path), pack_samples()[0][0]
    write_samples(drive.root, pack_samples()[::2])
    for seed, (name, chapters) in enumerate({"甲.txt": ["数列", other], "乙.txt": [other, "数列"]}.items(), 1):
        url = drive.write(name, paper(seed)).as_uri()
        write_correction(drive.workspace, url, [("数学", chapter) for chapter in chapters])
    drive.night()
    assert drive.library.search(unit="problem", chapter="数学/数列", problem_type="单选题").total == 8
    with served(drive.root) as client:
        filled = act(client, "fill", chapter="数学/数列", problem_type=["单选题"], count=["8"])
    assert sorted(filled) == sorted(ids_of(drive, "甲.txt")[:4])


def test_filling_and_swapping_give_only_what_her_class_has_not_had(school, client):
    had = ids_of(school[0], "甲.txt")[:3]
    act(client, "add", id=had)
    kept(client, title="周练", day="2020-11-05", school_class="高二 3班")
    client.post("/worksheets/basket/finish")
    problems = "/search?unit=problem&problem_type=单选题"
    assert texts(read(client, f"{problems}&folder=共享"), ".used").count("高二3班，2020年11月 用过") >= 1
    assert [texts(read(client, f"{problems}&new_to={name}"), ".summary b") for name in ("高二3班", "别的班")] == [
        ["9"],
        ["12"],
    ]
    asked = {
        "chapter": "数学/数列",
        "problem_type": ["单选题", "解答题"],
        "school_class": "高二3班",
        "with_answers": "on",
    }
    filled = act(client, "fill", count=["3", "1"], **asked)
    avoided = {*had, *ids_of(school[0], "甲的副本.txt")[:3]}
    assert len(filled) == 3 and avoided.isdisjoint(filled)
    again = client.post("/worksheets/basket/fill", data={**asked, "count": ["", "2"]}).headers["location"]
    assert texts(read(client, again), "main .hint")[0].startswith("还差 2 道")  # no 解答题 has an answer
    kept(client, school_class="高二3班")
    seen = set(filled)
    for _ in range(2):
        after = act(client, "swap", id=filled[0])
        assert after[1:] == filled[1:] and after[0] not in seen | avoided
        seen.add((filled := after)[0])


def test_a_worksheet_is_hers_until_shared_and_shows_no_one_what_she_may_not_see(school, client):
    drive, _, headers = school
    plain, exam = ids_of(drive, "乙.txt")[0], ids_of(drive, "期中/丙.txt")[0]
    act(client, "add", id=[plain, exam])
    link = kept(client, title="月考")
    assert client.get(link, headers=headers["teacher"]).status_code == 404
    kept(client, title="月考", groups="语文组")
    restrict(drive.workspace, ["共享/期中"], ["物理组"])
    try:
        client.headers.update(headers["teacher"])
        shared = read(client, link)
        assert texts(shared, "h1") == ["月考 1 题，4 分"] and not shared.css("main .hint")
        assert act(client, "remove", link.rpartition("/")[2], id=plain) == act(client, "add", id=exam) == 404
        client.post(f"{link}/copy")
        assert act(client, "remove") == [plain]
    finally:
        unrestrict(drive.workspace, ["共享/期中"])
    assert drive.library.sql(
        "SELECT owner, count(*) FROM worksheets WHERE title = '月考' GROUP BY 1 ORDER BY 1"
    ).fetchall() == [("member", 2), ("teacher", 1)]


def test_changes_that_come_at_once_are_all_kept(school, client):
    ids = [each for name in ("甲.txt", "乙.txt", "期中/丙.txt") for each in ids_of(school[0], name)]

    def add(one):
        with client_of(str(client.base_url)) as own:
            own.headers.update(client.headers)
            return act(own, "add", id=one)

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(add, ids))
    assert sorted(act(client, "remove")) == sorted(ids)


def test_a_correction_shows_at_once_and_teaches_the_build_and_a_report_reaches_the_administrator(school, client):
    drive, _, headers = school
    one = ids_of(drive, "乙.txt")[1]
    fields = {"chapter": "数学/统计", "problem_type": "多选题", "difficulty": "难"}
    assert client.post("/amend", data={"id": one, "difficulty": "<b>"}).status_code == 422
    assert "已改好" in client.post("/amend", data={"id": one, "fault": "wrong_answer", "note": "应选C", **fields}).text
    hits = client.get("/api/search", params={"unit": "problem", "limit": 50}, headers=headers["teacher"]).json()["hits"]
    shown = [(hit["chapter"], hit["problem_type"], hit["difficulty"]) for hit in hits if hit["id"] == one]
    assert shown == [("统计", "多选题", "难")]
    assert "答案有误 应选C" in client.get("/admin", headers=headers["admin"]).text
    assert len(read_passage_corrections(drive.workspace)) == 1
    assert "member" in (drive.root / "corrections.csv").read_text()
    build(drive.root)
    assert (
        drive.library.sql("SELECT chapter, problem_type, difficulty FROM passages WHERE id = ?", [one]).fetchall()
        == shown
    )


def test_a_basket_outlasts_builds_and_renames_and_says_when_a_problem_has_changed(school, client):
    drive = school[0]
    first, second, *_ = ids_of(drive, "乙.txt")
    act(client, "add", id=[first, second])
    text = (drive / "乙.txt").read_text()
    drive.move("乙.txt", "改名.txt").write_text(text.replace("1．已知", "1．假设另有"))
    drive.mirror()
    build(drive.root, fresh=True)
    page = read(client, "/basket")
    assert [article.id for article in page.css("article")] == [f"q{second}"]
    assert "有 1 道题的原文已修改" in texts(page, "main .hint")[0]
