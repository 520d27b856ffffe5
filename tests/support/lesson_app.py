"""A single-page app: one empty shell, a script, hash routes, a list with a scripted pager, and a JSON API."""

import json
from datetime import date, timedelta

from support.sample_files import doc_file
from support.school import LESSON, Reply

SHELL = """<!doctype html><title>教学资源</title><link rel="stylesheet" href="/app.css"><body>
<noscript>This site of teaching material cannot be shown without JavaScript. Turn it on, and load it again.</noscript>
<div id="app"></div><script src="/app.js"></script>"""
SCRIPT = """
const app = document.getElementById('app');
async function list(page) {
    const {rows, more} = await (await fetch('/api/list', {method: 'POST', body: page})).json();
    app.innerHTML = '<ul>' + rows.map(row => `<li><a href="#/lesson/${row.id}">${row.title}</a>`).join('') +
        `</ul><div class="pagination"><button class="btn-next" ${more ? '' : 'disabled'}></button></div>`;
    app.querySelector('button').onclick = () => list(page + 1);
}
async function lesson(id) {
    const row = await (await fetch('/api/lesson?id=' + id)).json();
    app.innerHTML = `<a href="#/">首页</a><article><h1>${row.title}</h1><p>发布时间：${row.date}</p><p>${row.text}</p>
        <img src="/photo.jpg"><p>附件：<a href="/files/${id}.doc">${row.title}学案</a></p></article>`;
}
(onhashchange = () => location.hash.startsWith('#/lesson/') ? lesson(location.hash.slice(9)) : list(1))();
"""


def lesson(number):
    day, text = date(2024, 3, 1) + timedelta(number), f"本课是第{number}课，例题的公差为{number + 2}。{LESSON}"
    return {"id": number, "title": f"等差数列第{number}课", "date": str(day), "text": text}


def lesson_app(lessons, per_page):
    """The pages of a `School`."""

    def data(value):
        return Reply(json.dumps(value), headers=(("Content-Type", "application/json"),))

    def listing(asked):
        end = per_page * int(asked.body)
        return data({"rows": [lesson(n) for n in range(end - per_page, min(end, lessons))], "more": end < lessons})

    script = Reply(SCRIPT, headers=(("Content-Type", "text/javascript; charset=utf-8"),))
    return {
        "/": SHELL,
        "/app.js": script,
        "/api/list": listing,
        **{f"/api/lesson?id={n}": data(lesson(n)) for n in range(lessons)},
        **{f"/files/{n}.doc": Reply(doc_file(f"练习{n}：{LESSON}"), headers=()) for n in range(lessons)},
    }
