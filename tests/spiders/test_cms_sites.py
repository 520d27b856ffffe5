"""One crawl and one build of a site for each content management system."""

from collections import Counter

import pytest

import kesou
from support.cms_sites import SYSTEMS
from support.school import crawl, sql
from support.workspaces import build


@pytest.fixture(scope="module")
def crawled(serve, tmp_path_factory):
    root = tmp_path_factory.mktemp("systems")
    sites = {system.__name__: system() for system in SYSTEMS}
    servers = {name: serve(site.pages) for name, site in sites.items()}
    crawl(root, [f"{server.url}/" for server in servers.values()])
    build(root)
    return root, sites, servers


@pytest.mark.parametrize("system", [system.__name__ for system in SYSTEMS])
def test_every_lesson_and_attachment_is_found_once_under_its_title_and_date(crawled, system):
    root, sites, servers = crawled
    found = sql(root, "SELECT title, published FROM pages WHERE state = 'indexed' AND site = ?", servers[system].site)
    found, wanted = Counter(found), Counter(sites[system].results)
    assert (list(found - wanted), list(wanted - found)) == ([], [])


@pytest.mark.parametrize("system", ["trs", "dede", "empire", "powereasy"])
def test_an_article_over_several_pages_has_all_its_text_and_no_pager(crawled, system):
    root, sites, servers = crawled
    lesson = sites[system].lessons[2]
    query = "SELECT url, text FROM pages WHERE state = 'indexed' AND site = ? AND title = ?"
    [(url, text)] = sql(root, query, servers[system].site, lesson.title)
    assert text.split("\n") == lesson.paragraphs
    first, *_, last = (paragraph.partition("。")[0] for paragraph in lesson.paragraphs)
    assert [hit.url for hit in kesou.open(root).search(f'"{first}" "{last}"').hits] == [url]


def test_no_site_has_a_problem_and_no_viewer_is_fetched(crawled):
    root, _, servers = crawled
    assert sql(root, "SELECT site, problem FROM sites WHERE problem IS NOT NULL") == []
    assert not [path for path in servers["aspnet"].paths() if "viewer" in path]
    assert sum("dataproxy" in path for path in servers["jcms"].paths()) == 6
