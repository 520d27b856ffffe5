"""The figures of web problems, from the crawl that fetches them to the page that shows them."""

import base64
import io
import random
from pathlib import Path

import pytest
from PIL import Image

from support.school import LESSON, Reply, crawl, moved, page
from support.served import read, served
from support.workspaces import build, store

ROSTER = (Path(__file__).parents[1] / "transforms" / "ocr" / "marks.png").read_bytes()
STEM = "如图，在三角形ABC中，AB=AC，点D是BC的中点，求证：AD垂直于BC。"


def png(seed):
    Image.frombytes("L", (60, 40), random.Random(seed).randbytes(2400)).save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


def picture(body):
    return Reply(body, headers=(("Content-Type", "image/png"),))


def paper(*sources):
    problems = (f'<p>{n}．{STEM}已知BC={n}。</p><p><img src="{source}"></p>' for n, source in enumerate(sources, 1))
    return f"<html><title>三角形练习</title><article>{''.join(problems)}</article>"


def shown(root, url, *settings):
    """The status and the bytes of each picture of a page's stored view, and the figures that it only links to."""
    with served(root, *settings) as client:
        view = read(client, f"/stored?url={url}")
        answers = [client.get(image.attributes["src"]) for image in view.css('img[src^="/picture"]')]
    return [(each.status_code, each.content) for each in answers], [a.attributes["href"] for a in view.css("a.unread")]


@pytest.mark.slow
def test_the_next_crawl_fetches_each_figure_once_and_the_page_shows_it(serve, tmp_path):
    other = serve({"*": picture(png(9))})  # a private address, which is no seed
    missing = ["/secret/3.png", "/gone.png", "/script.svg", f"{other.url}/4.png"]
    school = serve(
        {
            "/robots.txt": Reply("User-agent: *\nDisallow: /secret/", headers=(("Content-Type", "text/plain"),)),
            "/": page("教案", f'{LESSON}<img src="/photo.png">{LESSON}', ["/paper"]),
            "/paper": paper("/1.png", "/moved.png", *missing, "/away.png"),
            "/1.png": picture(png(1)),
            "/moved.png": moved("/2.png"),
            "/2.png": picture(png(2)),
            "/script.svg": picture(b"<svg xmlns='http://www.w3.org/2000/svg'><script>1</script></svg>"),
            "/away.png": moved(f"{other.url}/5.png"),
        }
    )
    seeds = [f"{school.url}/"]
    crawl(tmp_path, seeds)
    build(tmp_path)
    crawl(tmp_path, seeds)
    crawl(tmp_path, seeds)
    asked = sorted(path for path in school.paths() if "." in path)
    assert (asked, other.log) == (["/1.png", "/2.png", "/away.png", "/gone.png", "/moved.png", "/script.svg"], [])
    pictures, links = shown(tmp_path, f"{school.url}/paper", "ocr.enabled=false")
    assert pictures == [(200, png(1)), (200, png(2))]
    assert [link.removeprefix(school.url) for link in links] == [*missing, "/away.png"]


@pytest.mark.slow
def test_figures_take_half_of_the_budget_and_are_screened(serve, tmp_path):
    school = serve({"/0.png": picture(ROSTER), "*": picture(png(1)), "/": page("教案", LESSON)})
    store(tmp_path, {f"{school.url}/paper": paper(*(f"/{n}.png" for n in range(5)))})
    build(tmp_path)
    assert crawl(tmp_path, [f"{school.url}/"], "crawl.max_pages=4").fetched == 3
    pictures, links = shown(tmp_path, f"{school.url}/paper")
    assert ([status for status, _ in pictures], len(links)) == ([403, 200], 3)


def test_a_figure_inside_its_page_needs_no_request(tmp_path):
    store(tmp_path, {"http://a.test/": paper(f"data:image/png;base64,{base64.b64encode(png(1)).decode()}")})
    build(tmp_path)
    assert shown(tmp_path, "http://a.test/", "ocr.enabled=false") == ([(200, png(1))], [])
