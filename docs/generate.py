"""Write the two reference pages from the declarations in the code: python docs/generate.py"""

from collections.abc import Iterable, Sequence
from pathlib import Path

from kesou.scaffold import default_text, explain
from kesou.settings import declarations
from kesou.storage import schemas
from kesou.storage.sql import sql_type

NOTE = "<!-- Written by docs/generate.py; edit the declarations in storage/. -->"

SETTINGS = """# Settings

Put them in `kesou.toml`, or override one for a single command with `--set crawl.delay=2`.

```toml
[crawl]
max_pages = 5000
deny = ["news.school.example", "*/print/*"]
```
"""

TABLES = """# Tables

These are the views of `kesou sql` and `library.sql()`. [Plain DuckDB](analysts.md#without-kesou) can read them too.
`fetches`, `frontier`, and the views from `runs` on are always up to date; the others belong to a snapshot.
"""


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def settings_page() -> str:
    rows = ((f"`{s.key}`", f"`{default_text(s)}`".replace("``", "unset"), explain(s)) for s in declarations())
    return "\n".join([NOTE, SETTINGS, table(("Setting", "Default", "Meaning"), rows)])


def tables_page() -> str:
    sections = [NOTE, TABLES]
    for name, schema in schemas.VIEWS.items():
        rows = ((f"`{field.name}`", sql_type(field.type), schemas.describe(field)) for field in schema)
        sections += [f"## {name}\n\n{schemas.describe(schema)}\n", table(("Column", "Type", "Meaning"), rows)]
    states = ((f"`{state}`", meaning) for state, meaning in schemas.STATES.items())
    return "\n".join([*sections, "## The states of a page\n", table(("State", "Meaning"), states)])


PAGES = {"settings.md": settings_page, "tables.md": tables_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        Path(__file__).with_name(name).write_text(page(), "utf-8")
