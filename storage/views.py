"""The DuckDB views over a workspace's Parquet files. Connections are in memory, so they lock nothing."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import duckdb
import pyarrow as pa

from kesou.messages import Message
from kesou.storage import schemas
from kesou.storage.atomic import write_atomically
from kesou.storage.database import view_sql
from kesou.storage.deny import deny_rules
from kesou.storage.errors import DamagedError, KesouError
from kesou.storage.frontier import FRONTIER_SQL, frontier_parts, frontier_view_sql
from kesou.storage.id_numbers import MASKING_MACROS
from kesou.storage.inlinks import parts_linking_to
from kesou.storage.masking import masking_sql
from kesou.storage.parts import Parts
from kesou.storage.passage_ids import id_sql
from kesou.storage.raw import raw_pages
from kesou.storage.runs import query_log, run_records
from kesou.storage.sites import UNREACHED_SQL, sites_view_sql, troubles_sql
from kesou.storage.snapshots import Snapshot, current_snapshot, open_snapshot, switching
from kesou.storage.sql import Row, literal, new_connection, relation
from kesou.storage.troubles import known_troubles
from kesou.storage.withdrawals import withdrawals
from kesou.storage.wordings import worded_macro
from kesou.storage.workspace import Workspace

_FROM_DOCUMENTS = [
    name for name in schemas.PAGES.names if name in {*schemas.DOCUMENTS.names} - {*schemas.CATALOG.names}
]
_RANGES = "nullif(array_to_string([text[part.start + 1 : part.end] FOR part IN passage.{} IF {}], chr(10)), '')"
_ANSWER_RANGES = """
    SELECT paper, number, rank, part, url AS source, key FROM (
        SELECT paper, number, unnest(cell.answers) AS part, generate_subscripts(cell.answers, 1) AS rank FROM (
            SELECT url AS paper, unnest(passage_answers) AS cell, generate_subscripts(passage_answers, 1) AS number
            FROM _catalog
        )
    ) JOIN _catalog ON url = part.url WHERE state = 'indexed' OR (state = 'duplicate' AND copy_rank IS NOT NULL)"""
_PASSAGE_LABEL = ("course", "chapter", "section", "chapters")
_ALL_WORDS = "concat_ws(' ', title_words, heading_words, body_words, caption_words)"
_PAGE_BITS = """
    SELECT key, (number // 64)::INT AS block, 1::UBIGINT << (number % 64)::UBIGINT AS page
    FROM (SELECT key, row_number() OVER () AS number FROM _catalog WHERE state = 'indexed')"""


def _hashed(select: str) -> str:
    """A subquery that DuckDB takes for one row, so that a join hashes it and streams the large table past it.

    Its estimates know neither how long a list is nor how wide a row, and would have it hash millions of links.
    """
    return f"(SELECT unnest(list(small), max_depth := 2) FROM ({select}) AS small)"


def _links_sql(documents: str) -> str:
    sources = _hashed("SELECT key, url AS source FROM _catalog WHERE key IS NOT NULL AND state != 'personal_data'")
    moved = _hashed("SELECT url, redirects_to FROM _catalog WHERE state = 'redirect'")
    return f"""
        SELECT source, coalesce(moved.redirects_to, link.target) AS target, link.anchor AS anchor
        FROM (
            SELECT source, unnest(links) AS link FROM {documents} JOIN {sources} USING (key) WHERE deferred_at IS NULL
        )
        LEFT JOIN {moved} AS moved ON moved.url = link.target
        WHERE NOT _denied(link.target)"""


# Views whose names begin with _ are steps towards the others.
_DERIVED = {
    "pages": f"""
        SELECT PAGE_COLUMNS FROM _catalog
        LEFT JOIN (SELECT key, {", ".join(_FROM_DOCUMENTS)} FROM DOCUMENT_PARTS WHERE deferred_at IS NULL)
            USING (key)
        -- A later page of an article is not segmented, though its words may linger from an earlier build.
        LEFT JOIN (SELECT key AS segmented, keywords, abstract FROM TOKEN_PARTS)
            ON segmented = if(state = 'duplicate' AND copy_rank IS NULL, NULL, key)""",
    # An answer from another file is read from that file, so it leaves when the file does.
    "_joined_answers": f"""
        SELECT paper AS url, number, arg_min(source, first) AS answer_url, arg_min(answer, first) AS answer
        FROM (
            SELECT paper, number, source, min(rank) AS first,
                string_agg(text[part.start + 1 : part.end], chr(10) ORDER BY rank) AS answer
            FROM DOCUMENT_PARTS JOIN {_hashed(_ANSWER_RANGES)} USING (key) WHERE deferred_at IS NULL GROUP BY ALL
        ) GROUP BY ALL""",
    "passages": f"""
        SELECT url, passage.number, passage.type, passage.label, passage.page,
            coalesce({_RANGES.format("ranges", "true")}, '') AS text,
            coalesce({_RANGES.format("ranges", "part.role = 'answer'")}, joined.answer) AS answer,
            {", ".join(f"passage_labels[passage.number].{name} AS {name}" for name in _PASSAGE_LABEL)},
            {id_sql("identity", "passage.digest")} AS id,
            coalesce({_RANGES.format("ranges", "part.role != 'answer'")}, '') AS stem,
            {", ".join(f"passage_facts[passage.number].{name} AS {name}" for name, *_ in schemas.FACTS)},
            answer_url IS NOT NULL OR list_contains([part.role FOR part IN passage.ranges], 'answer') AS has_answer,
            answer_url,
            {_RANGES.format("headings", "true")} AS heading,
            passage_labels[passage.number].subject AS subject
        FROM (
            SELECT *, passage.number FROM (
                SELECT url, identity, passage_labels, passage_facts, text, unnest(passages) AS passage
                FROM _catalog JOIN _tokens USING (key) JOIN (SELECT key, text FROM _documents) USING (key)
                WHERE state = 'indexed'
            )
        ) LEFT JOIN _joined_answers AS joined USING (url, number)""",
    "mismatches": """
        SELECT url, unnest(mismatches, recursive := true)
        FROM _catalog JOIN (SELECT key, mismatches FROM _tokens) USING (key) WHERE state = 'indexed'""",
    # The stored versions that may be handed out: screened, and with nothing withheld from any document read from them.
    "_originals": """
        SELECT coalesce(raw_key, key) AS key FROM _catalog WHERE key IS NOT NULL
        GROUP BY ALL HAVING NOT bool_or(state = 'personal_data' OR redacted IS TRUE OR awaits_ocr IS TRUE)
            AND bool_or(state != 'unreadable')
            -- An archive holds the bytes of a member that is withdrawn.
            AND NOT bool_or(url IN (SELECT split_part(url, '!/', 1) FROM _catalog
                WHERE state IN ('denied', 'gone')))""",
    "labels": """
        SELECT url, label.course, label.chapter, label.score, label.accepted AND NOT corrected AS accepted, rank,
            false AS corrected, label.nearest
        FROM (
            SELECT url, corrected, unnest(labels) AS label, generate_subscripts(labels, 1) AS rank
            FROM _catalog JOIN _labels USING (key) WHERE state = 'indexed'
        )
        UNION ALL
        SELECT url, split_part(name, '/', 1), name[strpos(name, '/') + 1:], 1, true, 0, true, []
        FROM (SELECT url, unnest(chapters) AS name FROM _catalog WHERE corrected AND state = 'indexed')""",
    "_words": """
        SELECT url, field, unnest(words) AS term, generate_subscripts(words, 1) - 1 AS position
        FROM (
            SELECT url, field, string_split(words, ' ') AS words
            FROM (
                SELECT url, title_words AS title, heading_words AS headings, body_words AS body,
                    caption_words AS captions
                FROM _catalog JOIN _tokens USING (key) WHERE state = 'indexed'
            ) UNPIVOT (words FOR field IN (title, headings, body, captions))
            WHERE words != ''
        )""",
    "postings": """
        SELECT term, url, field, count(*) AS count, list_sort(list(position)) AS positions FROM _words GROUP BY ALL""",
    # Grouping by blocks of 64 pages, with a bit for each page, makes far fewer groups than grouping by page.
    "terms": f"""
        SELECT term, sum(bit_count(holders))::BIGINT AS document_frequency, sum(count)::BIGINT AS count
        FROM (
            SELECT block, term, bit_or(page) AS holders, count(*) AS count
            FROM (
                SELECT block, page, unnest(string_split({_ALL_WORDS}, ' ')) AS term
                FROM TOKEN_PARTS JOIN {_hashed(_PAGE_BITS)} USING (key)
            ) GROUP BY ALL
        ) GROUP BY term HAVING term != ''""",
}
_WORKSHEETS = """
    SELECT worksheet, json_extract(content, '$.title') AS title, json_extract(content, '$.day') AS day,
        nullif(school_class, '') AS class, nullif(owner, '') AS owner, position, passage AS id
    FROM worksheets JOIN worksheet_problems ON worksheet = worksheets.id ORDER BY changed, position"""
_DAMAGED_PART = re.compile(r"""(?i)(?:magic bytes|footer|read|file)[^\n]*?['"](/[^\n]*/data/\w+/[\w/-]+\.parquet)""")

# A statement or, if it is costly to write and few queries need it, a function that gives it.
Definition = str | Callable[[], str]


class Views:
    """A connection with the views of one snapshot, by default the current one.

    `fetches`, `frontier`, `runs` and `queries` belong to no snapshot, and are brought up to date for each query.
    """

    def __init__(self, workspace: Workspace, snapshot: Snapshot | None = None) -> None:
        self.workspace = workspace
        self._resources = ExitStack()
        self._resources.enter_context(workspace.reading())
        current = snapshot or current_snapshot(workspace)
        self.snapshot = current.pin() if current else None
        if self.snapshot:
            self.snapshot.check(workspace.data / "derived")
        self.connection = self._resources.enter_context(new_connection())
        # With two threads or fewer, a GROUP BY of millions of groups, as in `terms`, takes a third more CPU time.
        self.connection.execute("SET threads = greatest(current_setting('threads'), 3)")
        self._created: dict[str, str] = {}
        self._sites: list[str] | None = None

    def sql(self, query: str, parameters: object = None) -> duckdb.DuckDBPyRelation:
        try:
            self.create(query)
            return self.connection.sql(query, params=parameters)
        except duckdb.Error as error:
            raise sql_error(error) from None

    def records(self, query: str, *parameters: object) -> list[Row]:
        """The rows of one of Kesou's own queries. It is bound once, and for only the views that it reads."""
        try:
            self._create(_read_by(query))
            cursor = self.connection.execute(query, list(parameters))
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]
        except duckdb.Error as error:
            raise sql_error(error) from None

    @contextmanager
    def narrowed(self, sites: Iterable[str]) -> Iterator[None]:
        """Meanwhile `fetches`, `frontier` and `sites` are whole only for these sites, which is far quicker to read."""
        self._sites = sorted(set(sites))
        try:
            yield
        finally:
            self._sites = None

    def links_to(self, url: str) -> list[Row]:
        """The rows of `links` with this target, from only the parts that can hold one."""
        aliases = [row["url"] for row in self.records("SELECT url FROM _catalog WHERE redirects_to = ?", url)]
        parts = self.snapshot.parts("extract") if self.snapshot else []
        try:
            linking = parts_linking_to(self.connection, parts, [url, *aliases])
        except duckdb.Error as error:
            raise sql_error(error) from None
        links = _links_sql(relation(linking, schemas.DOCUMENTS, are_alike=True))
        return self.records(f"FROM ({links}) WHERE target = ? ORDER BY source", url) if linking else []

    def create(self, query: str | None = None) -> None:
        """Create the views that a query may need, or all. Each costs a read of its files' footers."""
        if query is None or re.search(r"(?i)\b(show|information_schema|duckdb_\w+|pragma)\b", query):
            self._create(None)
        else:
            self._create(set(re.findall(r"\w+", query.lower())))

    def _create(self, names: set[str] | None) -> None:
        needed, statements = (names or set()) | set(self._created), {}
        for name, definition in reversed(definitions(self.workspace, self.snapshot, sites=self._sites).items()):
            if names is None or name in needed:
                statements[name] = _statement(definition)
                needed |= _read_by(statements[name])
        renewed: set[str] = set()
        for name, statement in reversed(statements.items()):
            if self._created.get(name) != statement or (renewed and renewed & _read_by(statement)):
                self.connection.execute(statement)
                self._created[name] = statement
                renewed.add(name)

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> "Views":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_views(workspace: Workspace, snapshot_id: str | None = None) -> Views:
    if not workspace.data.is_dir():
        raise KesouError(
            Message("{0} has no data yet. Run `kesou run URL` there, or name a workspace with -w.", workspace.root)
        )
    return Views(workspace, open_snapshot(workspace, snapshot_id) if snapshot_id else None)


def sql_error(error: duckdb.Error) -> KesouError:
    if damaged := _DAMAGED_PART.search(str(error)):
        return DamagedError(Path(damaged[1]))
    cause = " ".join(str(error).partition("\n\nLINE")[0].split())
    return KesouError(Message("{0} (`SHOW TABLES` lists the views, and `DESCRIBE pages` a view's columns.)", cause))


def definitions(
    workspace: Workspace, snapshot: Snapshot | None, base: Path | None = None, sites: Iterable[str] | None = None
) -> dict[str, Definition]:
    """The statement that creates each view, after those that it reads. Paths are relative to `base` if it is given."""

    def read(files: Iterable[Path], schema: pa.Schema, are_alike: bool = False) -> str:
        return relation((file.relative_to(base) if base else file for file in files), schema, are_alike)

    def addresses(parts: Parts) -> str:
        rows = read(parts.files(), parts.schema)
        if sites is None:
            return rows
        conditions = (f"contains(url, {literal(f'://{site}/')})" for site in sites)
        return f"(FROM {rows} WHERE {' OR '.join(conditions)})"

    def results(stage: str, schema: pa.Schema) -> str:
        return read(snapshot.parts(stage) if snapshot else (), schema, are_alike=True)

    def view(name: str, select: Definition) -> str:
        # The parts have no views of their own, since they also hold denied pages and replaced versions.
        stages = {"DOCUMENT": ("extract", schemas.DOCUMENTS), "TOKEN": ("segment", schemas.TOKENS)}
        text = _statement(select)
        if isinstance(select, str):
            text = re.sub(r"(DOCUMENT|TOKEN)_PARTS", lambda found: results(*stages[found[1]]), text)
        return f"CREATE OR REPLACE VIEW {name} AS {text}"

    # A stage of the user's own may have added columns.
    added = [name for name in (snapshot.manifest().columns if snapshot else ()) if name not in schemas.CATALOG.names]
    computed = {"key": "coalesce(raw_key, key) AS key", "reason": "_worded(reason) AS reason"}
    shown = [computed.get(name, name) for name in (*schemas.PAGES.names, *added)]
    labels = [snapshot.labels] if snapshot and snapshot.labels.exists() else []
    rules = deny_rules(workspace)
    newer = withdrawals(workspace, snapshot, rules)
    catalog = masking_sql(
        newer,
        read([snapshot.catalog] if snapshot else (), schemas.CATALOG),
        results("extract", schemas.DOCUMENTS) if newer else "",
        (*schemas.CATALOG.names, *added),
    )
    views: dict[str, Definition] = {
        "_documents": "FROM DOCUMENT_PARTS SEMI JOIN _catalog USING (key) WHERE deferred_at IS NULL",
        "_tokens": "FROM TOKEN_PARTS SEMI JOIN _catalog USING (key)",
        "_labels": lambda: f"SELECT key, labels FROM {read(labels, schemas.LABELS)}",
        "_troubles": lambda: troubles_sql(known_troubles(workspace)),
        **_DERIVED,
        "pages": _DERIVED["pages"].replace("PAGE_COLUMNS", ", ".join(shown)),
        "links": _links_sql("DOCUMENT_PARTS"),
        "_fetches": lambda: f"SELECT {_masked(schemas.FETCHES)} FROM {addresses(raw_pages(workspace))}",
        "fetches": "SELECT * REPLACE (_worded(error) AS error) FROM _fetches",
        "_frontier": lambda: frontier_view_sql(addresses(frontier_parts(workspace))),
        "frontier": FRONTIER_SQL,
        "_unreached": UNREACHED_SQL,
        "unreached": "SELECT * REPLACE (_worded(reason) AS reason) FROM _unreached",
        "sites": sites_view_sql(),
        "runs": lambda: f"SELECT * FROM {read(run_records(workspace).files(), schemas.RUNS)}",
        "access_log": lambda: view_sql(workspace, "SELECT * FROM access_log", schemas.ACCESS_LOG),
        "amendments": lambda: view_sql(workspace, "SELECT * FROM amendments", schemas.AMENDMENTS),
        "worksheets": lambda: view_sql(workspace, _WORKSHEETS, schemas.WORKSHEETS),
        "queries": lambda: (
            f"SELECT {_masked(schemas.QUERIES)} FROM {read(query_log(workspace).files(), schemas.QUERIES)}"
        ),
    }
    return {
        "_denied": lambda: f"CREATE OR REPLACE MACRO _denied(url) AS {rules.sql('url')}",
        "_worded": worded_macro,
        **MASKING_MACROS,
        **catalog,
        **{name: partial(view, name, select) for name, select in views.items()},
    }


def write_views_file(workspace: Workspace) -> None:
    """`data/views.sql`, which gives plain DuckDB the same views."""
    note = "-- Kesou's views, written anew by every run. Paths are relative to the workspace's folder.\n"
    with switching(workspace):
        statements = map(_statement, definitions(workspace, current_snapshot(workspace), workspace.root).values())
        write_atomically(workspace.data / "views.sql", (note + "".join(f"{text};\n" for text in statements)).encode())


def _statement(definition: Definition) -> str:
    return definition() if callable(definition) else definition


def _masked(schema: pa.Schema) -> str:
    macros = {"url": "_masked_url", "location": "_masked_url", "error": "_masked_text", "query": "_masked_text"}
    return ", ".join(
        f'{macros[name]}("{name}") AS "{name}"' if name in macros else f'"{name}"' for name in schema.names
    )


def _read_by(statement: str) -> set[str]:
    """The views and macros in one of Kesou's own statements, in which a view's name follows FROM or JOIN."""
    return {view or macro for view, macro in re.findall(r"(?:FROM|JOIN)\s+(\w+)|\b(_\w+)\(", statement)}
