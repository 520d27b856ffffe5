"""A department's library with something in each part of the report, and much that must stay out of it."""

from datetime import UTC, datetime, timedelta

import pyarrow as pa

import kesou
from kesou.scaffold import create_workspace
from kesou.storage.raw import page_row, raw_pages
from kesou.storage.runs import query_log
from kesou.storage.workspace import Workspace
from support.workspaces import build, lesson, pack_samples, store

MARKUP = '<img src=x onerror="alert(1)">{{ 7 * 7 }}'
LONG_URL = f"http://a.example/{'lessons/' * 12}last.html"
CHAPTERS = list(dict.fromkeys(chapter for chapter, _ in pack_samples()))
FILLED = CHAPTERS[1], CHAPTERS[4], CHAPTERS[7]
WANTED = ["洛伦兹力", "韦达定理 光合作用", f"{MARKUP}电磁感应"]
PRIVATE = [
    "王小明的成绩",
    "陈梓涵",
    "家长 13800138000",
    "１１０１０５１９４９１２３１００２Ｘ",
    "学号 2023041507",
    "teacher@school.example",
    "/srv/共享/机密/",
    "site:denied.example",
]


def make_department(root):
    """Three of nine chapters have pages, and only the first of those has all the needed kinds."""
    create_workspace(root, ["senior-math"])
    first, second, third = ([text for own, text in pack_samples() if own == chapter] for chapter in FILLED)
    store(
        root,
        {
            "http://a.example/1": lesson(f"{MARKUP}教案", first[0]),
            "http://a.example/2": lesson("第二课 课件", first[1], [("/1", "教案"), (LONG_URL, "讲义")]),
            "http://a.example/3": lesson("第三课 试题", first[2], [("/1", "教案")]),
            LONG_URL: lesson("第四课 讲义", second[0]),
            "http://a.example/scores": lesson(
                "通讯录", "\n".join(f"王{n}，电话 1380013800{i}。" for i, n in enumerate("伟芳娜敏静磊"))
            ),
            "http://denied.example/1": lesson("下架的教案", first[3]),
            "http://denied.example/broken.pdf": ("application/pdf", b"%PDF-1.4 broken"),
        },
    )
    workspace, now = Workspace.open(root), datetime.now(UTC)
    old = page_row("http://a.example/old", "text/html", lesson("去年的教案", third[0]).encode())
    failures = [
        {"url": f"http://{site}/", "status": 403, "fetched_at": now, "origin": "crawl", "run": "1"}
        for site in ("closed.example", "closed.denied.example")
    ]
    rows = [old | {"fetched_at": datetime(2020, 5, 15, tzinfo=UTC)}, *failures]
    raw_pages(workspace).append(pa.Table.from_pylist(rows, raw_pages(workspace).schema))
    (folder := root.parent / "server-share" / "数学组" / "期中").mkdir(parents=True)
    for name in ("试卷.pdf", "刘雨桐 13900139000.pdf"):
        (folder / name).write_bytes(b"%PDF-1.4 broken " + name.encode())
    (folder / "复习讲义.txt").write_text(second[1], "utf-8")
    kesou.import_paths(root, [folder.parent])
    build(root, "topic.filter=false")
    kesou.open(root).deny("denied.example")

    searches = [(query, 0, now) for query in (*WANTED, WANTED[0], *PRIVATE, "第三课")]
    searches += [("第二课", 1, now), ("去年问过的电磁感应", 0, now - timedelta(400))]
    log = [{"at": at, "event": "search", "query": query, "total": total} for query, total, at in searches]
    query_log(workspace).append(pa.Table.from_pylist(log, query_log(workspace).schema))
    return root
