from datetime import date

import pytest

from kesou.transforms.reading.extract import read_document
from support.forums import POSTS, PROGRAMS, TITLE, thread

ARTICLE = ["切线放缩是证明不等式的常用方法，它用一条直线代替曲线，使问题化为一次函数的比较。"] * 3


def read(url, html):
    return read_document(html.encode(), "text/html", url)


@pytest.mark.parametrize("count", [2, 5])
@pytest.mark.parametrize("program", PROGRAMS)
def test_a_thread_is_its_title_and_its_posts(program, count):
    document = read(*thread(program, POSTS[:count]))
    assert document.text.split("\n") == [TITLE, *(text for _, text in POSTS[:count])]
    assert (document.title, document.state) == (TITLE, None)


@pytest.mark.parametrize("program", ["discuz", "phpwind", "discourse", "tieba"])
def test_a_thread_with_no_reply(program):
    assert read(*thread(program, POSTS[:1])).text.split("\n") == [TITLE, POSTS[0][1]]


@pytest.mark.parametrize("program", ["discuz", "phpwind", "phpbb"])
def test_a_thread_has_the_date_of_its_first_post(program):
    assert read(*thread(program)).published == date(2024, 3, 1)


def test_the_same_posts_under_an_article_are_its_comments():
    text = read(*thread("unnamed", article=f"<p>{'<p>'.join(ARTICLE)}</p>")).text
    assert text.removeprefix(f"{TITLE}\n").split("\n") == ARTICLE


def test_a_question_stands_before_its_answers():
    _, html = thread("unnamed", article="<div><p>这道题该怎样放缩？</p></div>")
    lines = read("http://a.test/question/88", html).text.split("\n")
    assert lines == [TITLE, "这道题该怎样放缩？", *(text for _, text in POSTS)]


def test_a_timetable_inside_an_article_is_no_thread():
    rows = "".join(
        f'<div class="row"><a href="/r/{n}">会场{n}</a> 3月{n}日 9:00<p>第{n}组说课。</div>' for n in range(1, 5)
    )
    html = f"<title>{TITLE}</title><div><h1>{TITLE}</h1><p>{ARTICLE[0]}</p>{rows}<p>{'<p>'.join(ARTICLE)}</div>"
    text = read("http://a.test/88", html).text
    assert (text.count(ARTICLE[0]), text.count("说课")) == (4, 4)


def test_a_boards_list_of_threads_is_a_list():
    rows = "".join(
        f'<tr><th><a href="/thread-{n}-1-1.html">请教第{n}道关于圆锥曲线的问题</a>'
        f'<td><cite><a href="/u/{n}">晨光</a></cite>'
        f"<em>2024-3-{n} 09:10</em><td>{n}"
        for n in range(1, 12)
    )
    assert read("http://a.test/forum-2-1.html", f"<title>高中数学 - 数学论坛</title><table>{rows}").state == "list_page"
