import json

import pytest
from typer.testing import CliRunner

from kesou.cli import app
from kesou.storage.errors import KesouError
from support.prose import pack_texts
from support.workspaces import build, lesson, store


def run(*arguments, stdin=None):
    result = CliRunner().invoke(app, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_segment_gives_a_line_for_a_line_in_any_folder(tmp_path, encoding):
    text = "牛頓第二定律：Ｆ＝ｍａ\r\n\r\n我们学习\x0c函数的性质".encode(encoding)
    (tmp_path / "in.txt").write_bytes(text)
    expected = "牛頓 第二 定律 ： Ｆ ＝ ｍａ\n\n我们 学习 函数 的 性质\n"
    assert run("segment", "-w", tmp_path, stdin=text) == run("segment", tmp_path / "in.txt", "-w", tmp_path) == expected
    assert [file.name for file in tmp_path.iterdir()] == ["in.txt"]


def test_segment_follows_the_workspace_and_its_options(tmp_path):
    (tmp_path / "kesou.toml").write_text('segment.method = "forward"')
    (tmp_path / "dictionary.txt").write_text("α粒子 nz", "utf-8")
    assert run("segment", "-w", tmp_path, stdin="研究生命起源") == "研究生 命 起源\n"
    assert run("segment", "-w", tmp_path, "--method", "reverse", stdin="研究生命起源") == "研究 生命 起源\n"
    assert run("segment", "-w", tmp_path, "--pos", stdin="α粒子的") == "α粒子/nz 的/uj\n"
    with pytest.raises(KesouError, match="choose one of jieba, forward"):
        run("segment", "-w", tmp_path, "--method", "best")


@pytest.mark.slow
def test_new_words_can_be_pasted_into_the_dictionary(tmp_path):
    store(tmp_path, {f"http://a.example/{n}": lesson(f"第{n}课", text) for n, text in enumerate(pack_texts())})
    build(tmp_path)
    words = run("new-words", "-w", tmp_path, "--limit", 5)
    assert len(words.split()) == 5
    assert [row["word"] for row in json.loads(run("new-words", "-w", tmp_path, "--json"))[:5]] == words.split()
    assert run("new-words", "-w", tmp_path, "--set", 'crawl.deny=["a.example"]') == ""

    (tmp_path / "dictionary.txt").write_text(words, "utf-8")
    assert run("segment", "-w", tmp_path, stdin=words) == words
    assert not set(run("new-words", "-w", tmp_path).split()) & set(words.split())


def test_a_repost_in_another_template_is_named_as_a_copy(tmp_path):
    import kesou

    article = "\n".join(pack_texts()[:3])
    menu = "".join(f'<a href="/{n}">栏目{n}</a>' for n in range(8))
    cells = "".join(
        f"<p>{line}</p>" for line in f"来源：第一中学 2021-03-05\n{article}".replace("<", "&lt;").split("\n")
    )
    repost = f"<title>集合</title><div>{menu}</div><table><tr><td>{cells}</td></tr></table><div>© 2021 第二中学</div>"
    store(tmp_path, {"http://a.example/1": lesson("集合", f"发布时间：2020-09-01\n{article}", [("/", "首页")])})
    store(tmp_path, {"http://b.example/1": repost})
    build(tmp_path)
    assert kesou.open(tmp_path).sql("select url, state, duplicate_of from pages order by url").fetchall() == [
        ("http://a.example/1", "indexed", None),
        ("http://b.example/1", "duplicate", "http://a.example/1"),
    ]
