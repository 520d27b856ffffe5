"""Sites in trouble, all crawled together: a well night, a bad one, and a plain run after it."""

from types import SimpleNamespace

import pytest

import kesou
from kesou.storage.errors import KesouError
from support.outages import JUNK_WORD, OUTAGES, login, maintenance
from support.school import Reply, crawl, moved, page, sql, states
from support.simulation import Simulation
from support.workspaces import build, lessons

pytestmark = pytest.mark.slow

NO_FILES = dict.fromkeys(["/robots.txt", "/sitemap.xml"], Reply(status=404))
TEMPLATE = "本站资料仅供教学交流使用，转载请注明出处，如有侵权请与我们联系，我们会及时处理。" * 8
POEMS = ["床前明月光", "白日依山尽", "春眠不觉晓", "锄禾日当午", "千山鸟飞绝", "空山不见人"]
HIDDEN = (*Reply().headers, ("X-Robots-Tag", "noindex"))
PROBLEM = page("练习", "已知等差数列的首项为1，公差为2，求它的前10项和。")
POEM = page(
    "唐诗一首：静夜思",
    "床前明月光，疑是地上霜。举头望明月，低头思故乡。这首诗写的是游子在寂静的月夜思念家乡的感受，语言清新朴素，韵味含蓄无穷。",
)
FORWARD = '<html><head><meta http-equiv="refresh" content="0; url={}/"></head></html>'
WALLS = ["maintenance", "login", "firewall"]


def healthy(count, texts):
    pages = {f"/{number}": next(texts) for number in range(count)}
    return NO_FILES | pages | {"/": page("目录", "", [(path, f"第{path[1:]}课") for path in pages])}


def aliases(html, anchor):
    pages = {f"/{name}/{number}.html": html for number, name in enumerate("abcde")}
    return NO_FILES | pages | {"/": page("目录", "", [(path, anchor.format(path[3])) for path in pages])}


def poems(text):
    pages = {f"/{number}": page(line, text.format(line)) for number, line in enumerate(POEMS)}
    return NO_FILES | pages | {"/": page("目录", "", list(pages))}


@pytest.fixture(scope="module")
def nights(serve, tmp_path_factory):
    root, texts = tmp_path_factory.mktemp("nights"), iter(lessons(280).values())
    sizes = {"large": 60, "large 404": 60, "section": 40, "all noindex": 12}
    names = [*OUTAGES, "shop", "seed to shop", "one 404", "notice", "captcha", "move", "rebuilt", "noindex", *sizes]
    sites = {name: serve(healthy(sizes.get(name, 3), texts)) for name in names}
    sites |= {"template": serve(poems("{}。" + TEMPLATE)), "redesign": serve(poems("{}，这是一首唐诗的第一句。"))}
    sites |= {f"first {name}": serve(healthy(4, texts)) for name in WALLS}
    sites["first closed"], sites["first large"] = serve({"*": maintenance}), serve(healthy(60, iter(POEMS * 10)))
    sites |= {f"first {name}": serve({"*": OUTAGES[name]}) for name in ("parked", "adverts")}
    sites["first blocked"] = serve(
        {"*": lambda asked: page(f"{asked.path} 被拦截", f"请求带有不合法参数。{JUNK_WORD}", ["/"])}
    )
    sites["captcha"].pages["/2"] = Reply("错位相减法的例题与练习。" * 30, 200, (("Content-Type", "text/plain"),))
    well = {name: dict(site.pages) for name, site in sites.items()}
    for name in [*WALLS, "large"]:
        wall = login if name == "large" else OUTAGES[name]
        sites[f"first {name}"].pages = NO_FILES | {"/": well[f"first {name}"]["/"], "*": wall}
    shop = serve({"/robots.txt": "Sitemap: /map.xml", "*": lambda asked: page(asked.path, JUNK_WORD, ["/a", "/b"])})
    new_home = serve(well["move"] | {"/": page("目录", "", [*((f"/{n}", f"第{n}课") for n in range(3)), "/3"])})
    new_home.pages["/3"] = next(texts)
    sites |= {"one problem": serve(aliases(PROBLEM, "第{}题")), "one poem": serve(aliases(POEM, "唐诗一首…"))}
    for name, answer in {"redirects": moved(f"{shop.url}/", 301), "forwards": FORWARD.format(shop.url)}.items():
        sites[f"new seed {name}"] = serve(NO_FILES | {"/": answer})
    seen = []

    def night(**options):
        for site in sites.values():
            site.log.clear()
        crawl(root, [f"{site.url}/" for site in sites.values()], "crawl.allow_private=true", **options)
        build(root, "build.max_shrink=1", "ocr.enabled=false")
        indexed = dict(sql(root, "SELECT url, text FROM pages WHERE state IN ('indexed', 'duplicate')"))
        problems = dict(sql(root, "SELECT site, problem FROM sites"))
        seen.append(
            {
                name: SimpleNamespace(
                    texts={url.removeprefix(site.url): text for url, text in indexed.items() if f"{site.url}/" in url},
                    results=sql(root, "SELECT url FROM pages WHERE state = 'indexed' AND site = ?", site.site)
                    if name.startswith("one p")
                    else None,
                    problem=problems.get(site.site),
                    asked=len(set(site.paths())),
                    why=str(kesou.open(root).why(f"{site.url}/1")) if name == "notice" else "",
                )
                for name, site in (sites | {"the shop": shop, "new home": new_home}).items()
            }
        )

    night()
    outages = OUTAGES | {"large": maintenance, "large 404": OUTAGES["404"], "shop": moved(f"{shop.url}/", 302)}
    outages["move"] = lambda asked: moved(new_home.url + asked.path)
    for name, outage in outages.items():
        sites[name].pages = NO_FILES | {"*": outage}
    sites["seed to shop"].pages["/"] = outages["shop"]
    sites["one 404"].pages["/1"] = None
    sites["noindex"].pages["/1"] = Reply(well["noindex"]["/1"], 200, HIDDEN)
    sites["all noindex"].pages = NO_FILES | {
        path: Reply(html, 200, HIDDEN) for path, html in well["all noindex"].items() if path not in NO_FILES
    }
    sites["section"].pages |= dict.fromkeys(f"/{number}" for number in range(8))
    sites["notice"].pages["/1"] = page("提示", f"本文正在修订。{JUNK_WORD}")
    sites["captcha"].pages["/2"] = page("附件下载", f"请先回答问题再下载。{JUNK_WORD}")
    sites["redesign"].pages = poems("{}。" + TEMPLATE)
    rebuilt = {f"/new{path}": html for path, html in well["rebuilt"].items() if path[1:].isdigit()}
    sites["rebuilt"].pages = NO_FILES | rebuilt | {"/": page("新版目录", "", list(rebuilt))}
    night(refresh=True)
    for name in [*OUTAGES, "shop", "seed to shop", "captcha", "large", "large 404", *(f"first {n}" for n in WALLS)]:
        sites[name].pages = well[name]
    sites["noindex"].pages, sites["all noindex"].pages = well["noindex"], well["all noindex"]
    night()
    assert set(states(root).values()) >= {"live", "gone", "redirect"}
    return seen


@pytest.mark.parametrize("name", [*OUTAGES, "shop", "seed to shop", "large", "large 404", "all noindex"])
def test_a_site_in_trouble_keeps_its_lessons_is_named_and_heals_in_the_next_run(nights, name):
    before, during, after = (night[name] for night in nights)
    assert len(before.texts) >= 3
    assert before.texts == during.texts == after.texts
    assert (before.problem, bool(during.problem), after.problem) == (None, True, None)


@pytest.mark.parametrize("name", ["large", "large 404", "adverts", "first adverts"])
def test_the_budget_is_not_spent_on_a_site_in_trouble(nights, name):
    assert nights[1][name].asked < (40 if "adverts" in name else 25)


def test_nothing_of_a_domain_shop_is_indexed(nights):
    assert [night["the shop"].texts for night in nights] == [{}] * 3
    assert nights[1]["the shop"].asked == 1


@pytest.mark.parametrize("name", ["new seed redirects", "new seed forwards"])
def test_a_new_seed_that_leads_to_another_site_is_named(nights, name):
    assert all("leads to another site" in night[name].problem for night in nights)


@pytest.mark.parametrize("name", ["one problem", "one poem"])
def test_one_real_page_at_five_addresses_is_one_result(nights, name):
    for site in (night[name] for night in nights):
        assert (len(set(site.texts) - {"/"}), site.problem) == (5, None)
        assert sum(url.endswith(".html") for (url,) in site.results) == 1


@pytest.mark.parametrize("name", [*WALLS, "closed", "parked", "adverts", "blocked", "large"])
def test_a_first_crawl_that_meets_a_wall_indexes_none_of_it(nights, name):
    first = nights[0][f"first {name}"]
    assert not set(first.texts) - {"/"}
    assert JUNK_WORD not in str(first.texts)
    assert first.problem
    if name in WALLS:
        last = nights[2][f"first {name}"]
        assert (set(last.texts) - {"/"}, last.problem) == ({"/0", "/1", "/2", "/3"}, None)


@pytest.mark.parametrize(("name", "lost"), [("one 404", {"/1"}), ("section", {f"/{n}" for n in range(8)})])
def test_pages_that_are_removed_from_a_well_site_go_at_once(nights, name, lost):
    assert set(nights[0][name].texts) - set(nights[1][name].texts) == lost
    assert [night[name].problem for night in nights] == [None] * 3


def test_a_noindex_that_lasts_one_night_costs_one_night(nights):
    assert ["/1" in night["noindex"].texts for night in nights] == [True, False, True]


def test_a_lesson_that_turns_into_a_notice_stays_until_a_later_run_confirms(nights):
    before, during, after = (night["notice"] for night in nights)
    assert during.texts == before.texts
    assert "short notice" in during.why
    assert after.texts.get("/1") != before.texts["/1"]
    assert nights[0]["captcha"].texts == nights[1]["captcha"].texts == nights[2]["captcha"].texts


def test_a_big_template_a_redesign_and_a_move_are_no_trouble(nights):
    assert not any(night[name].problem for night in nights for name in ("template", "redesign", "move", "rebuilt"))
    assert set(nights[0]["template"].texts) >= {f"/{number}" for number in range(6)}
    assert TEMPLATE in nights[1]["redesign"].texts["/0"]
    assert (set(nights[1]["new home"].texts) - {"/"}, nights[1]["move"].texts) == ({"/0", "/1", "/2", "/3"}, {})
    assert set(nights[1]["rebuilt"].texts) - {"/"} == {"/new/0", "/new/1", "/new/2"}


def test_a_collapse_is_held_back_in_spite_of_an_edit_and_the_next_plain_run_heals_it(serve, tmp_path):
    """Each site loses too few pages to be in trouble."""
    texts = iter(lessons(28).values())
    sites = {serve(well): well for well in (healthy(14, texts), healthy(14, texts))}
    seeds = [f"{site.url}/" for site in sites]
    crawl(tmp_path, seeds)
    build(tmp_path)
    for site, well in sites.items():
        site.pages |= {f"/{number}": Reply(well[f"/{number}"], 200, HIDDEN) for number in range(6)}
    (tmp_path / "synonyms.txt").write_text("教案,教学设计", "utf-8")
    crawl(tmp_path, seeds, refresh=True)
    with pytest.raises(KesouError, match=r"Held back.*12 noindex"):
        build(tmp_path)
    for site, well in sites.items():
        site.pages = well
    crawl(tmp_path, seeds)
    assert build(tmp_path)["publish"].kept == 28


def test_a_rule_added_during_a_run_stops_its_requests(serve, tmp_path):
    site = serve(healthy(30, iter(lessons(30).values())))
    home = site.pages["/"]
    site.pages["/"] = lambda _: kesou.open(tmp_path).deny(f"{site.url}/2") or home
    crawl(tmp_path, [f"{site.url}/"])
    assert {path[1:2] for path in site.paths()} == {"", *"013456789"}


def test_a_short_simulation_finds_no_fault(tmp_path):
    simulation = Simulation(tmp_path, seed=1, sizes=(3, 4, 2, 8, 14), days_apart=5)
    assert simulation.run(nights=7) == []
    assert {"kill", "edit", "remove", "a site closes"} <= set(simulation.events)
