"""Commands that report on sites and URLs."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kesou.cli.options import HERE, AsJson, Folder, Overrides, open_workspace
from kesou.cli.output import print_table, printable

if TYPE_CHECKING:
    from kesou.storage.views import Views

app = typer.Typer()

Row = dict[str, Any]
SHOWN = 8


@app.command()
def status(as_json: AsJson = False, folder: Folder = HERE, overrides: Overrides = None) -> None:
    """Show the snapshot in service and how each site is doing."""
    from kesou.storage.views import open_views

    with open_views(open_workspace(folder, overrides)) as views:
        snapshot = views.snapshot
        states = dict(views.sql("SELECT state, count(*) FROM pages GROUP BY 1 ORDER BY 2 DESC, 1").fetchall())
        sites = _rows(views, "SELECT * FROM sites ORDER BY problem IS NULL, indexed DESC, site")
    if as_json:
        report = {"snapshot": snapshot and snapshot.id, "states": states, "sites": sites}
        print(json.dumps(report, ensure_ascii=False, default=str))
        return
    if snapshot:
        counts = ", ".join(f"{count:,} {state}" for state, count in states.items())
        print(f"Snapshot {snapshot.id}, built {_time(snapshot.manifest().created)}: {counts or 'no pages'}.\n")
    else:
        print("There is no snapshot yet. `kesou build` makes one.\n")
    print_table(("site", "pages", "indexed", "harvest", "waiting", "last success"), map(_site_cells, sites))
    for site in sites:
        if site["problem"]:
            print("\n" + printable(f"{site['site']}: {site['problem']}. {site['next_step']}"))


@app.command()
def why(
    url: Annotated[str, typer.Argument(help="The address, or an imported file.")],
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Tell why an address is or is not in the index."""
    from kesou.storage.views import open_views
    from kesou.transforms.urls import typed_addresses

    spellings = typed_addresses(url)
    with open_views(open_workspace(folder, overrides)) as views:
        query = "FROM (SELECT url FROM frontier UNION ALL SELECT url FROM fetches) WHERE list_contains(?, url)"
        known = {found for (found,) in views.sql(query, [spellings]).fetchall()}
        address = next(filter(known.__contains__, spellings), spellings[0])
        for line in [address, *_story(views, address)]:
            print(printable(line))


def _story(views: "Views", url: str) -> list[str]:
    from kesou.transforms.urls import site_of

    entry = next(iter(_rows(views, "SELECT * FROM frontier WHERE url = ?", url)), None)
    fetches = _rows(views, "SELECT * FROM fetches WHERE url = ? ORDER BY fetched_at", url)
    columns = "state, reason, title, relevance, course, chapter, duplicate_of"
    page = next(iter(_rows(views, f"SELECT {columns} FROM pages WHERE url = ?", url)), None)
    links = _rows(views, "SELECT source, anchor FROM links WHERE target = ? ORDER BY source", url)
    story = {
        "Found": _discovery(entry) if entry else [],
        "Linked from": _few([f"{link['source']} “{link['anchor']}”" for link in links]),
        "Requests": _few([_request(fetch) for fetch in reversed(fetches)]),
        "Crawler": [_plan(entry)] if entry else [],
        "Library": [_verdict(page, fetches, is_known=bool(entry or fetches or links))],
    }
    if not page or page["state"] != "indexed":
        failing = _rows(views, "SELECT * FROM sites WHERE site = ? AND problem IS NOT NULL", site_of(url))
        story["Its site"] = [f"{site['problem']}. {site['next_step']}" for site in failing]
    return [f"  {'' if n else label:<12} {line}" for label, lines in story.items() for n, line in enumerate(lines)]


def _discovery(entry: Row) -> list[str]:
    if not entry["parent"]:
        return ["as a seed" if entry["depth"] == 0 else "as a seed of an earlier run, or among the stored pages"]
    anchor = f" as “{entry['anchor']}”" if entry["anchor"] else ""
    return [f"on {entry['parent']}{anchor}, at depth {entry['depth']}"]


def _request(fetch: Row) -> str:
    outcome = fetch["error"] or f"HTTP {fetch['status']}"
    if fetch["origin"] == "import":
        outcome = "imported"
    if fetch["location"]:
        outcome += f", redirects to {fetch['location']}"
    elif fetch["key"] is not None:
        outcome += f", stored {fetch['size']:,} bytes"
    elif fetch["status"] in (200, 304) and not fetch["error"]:
        outcome += ", nothing new to store"
    return f"{_time(fetch['fetched_at'])}  {outcome}"


def _plan(entry: Row) -> str:
    if entry["state"] == "refused":
        return f"refused: {entry['reason']}"
    if entry["state"] == "waiting":
        return f"waiting for its turn, with priority {entry['priority']:.2f}; the next run carries on"
    return "fetched; it is revisited when due, or with --refresh"


def _verdict(page: Row | None, fetches: list[Row], is_known: bool) -> str:
    from kesou.storage.schemas import STATES

    if page is None:
        if any(fetch["key"] is not None for fetch in fetches):
            return "not in the index: stored since the last build. Run `kesou build`."
        if is_known:
            return "not in the index: no body has been stored"
        return "not in the index: no fetched page links to it. Add it to seeds.txt to have it fetched."
    facts = [
        page["title"] and f"title “{page['title']}”",
        None if page["relevance"] is None else f"relevance {page['relevance']:.3f}",
        page["chapter"] and f"filed under {page['course']}/{page['chapter']}",
        page["duplicate_of"] and f"original {page['duplicate_of']}",
    ]
    reason = (page["reason"] or STATES.get(page["state"], "")).rstrip(".")
    return "; ".join(filter(None, ["indexed" if page["state"] == "indexed" else f"{page['state']}: {reason}", *facts]))


def _site_cells(site: Row) -> tuple[object, ...]:
    harvest = None if site["harvest_rate"] is None else f"{site['harvest_rate']:.0%}"
    return (
        site["site"] or "(files)",
        site["pages"],
        site["indexed"],
        harvest,
        site["waiting"],
        _time(site["last_success"]),
    )


def _rows(views: "Views", query: str, *parameters: str) -> list[Row]:
    result = views.sql(query, list(parameters) or None)
    return [dict(zip(result.columns, row, strict=True)) for row in result.fetchall()]


def _few(lines: list[str]) -> list[str]:
    return lines if len(lines) <= SHOWN else [*lines[:SHOWN], f"and {len(lines) - SHOWN:,} more"]


def _time(moment: Any) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}" if moment else "never"
