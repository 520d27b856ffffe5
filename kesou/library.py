"""The library, for programs and notebooks."""

from collections.abc import Iterable
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kesou.storage.snapshots import Snapshot, all_snapshots, open_snapshot
from kesou.storage.workspace import Workspace

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

    from kesou.courses import Correction
    from kesou.overview import Overview
    from kesou.search.engine import Engine
    from kesou.search.live import LiveEngine
    from kesou.search.originals import Original
    from kesou.search.results import LinkAnalysis, Results
    from kesou.status import Explanation, Status
    from kesou.storage.views import Views
    from kesou.transforms.classify.classifier import Classifier, Label
    from kesou.transforms.classify.evaluation import Evaluation
    from kesou.transforms.text.analyser import Analyser
    from kesou.worksheets.writing import Written


class Library:
    """One snapshot of a workspace. It holds still through the nightly run; `latest` gives the one in service."""

    def __init__(
        self, workspace: str | PathLike[str] = ".", snapshot: str | None = None, settings: Iterable[str] = ()
    ) -> None:
        self.workspace = Workspace.open(workspace, settings)
        self._snapshot = open_snapshot(self.workspace, snapshot) if snapshot or all_snapshots(self.workspace) else None

    def __repr__(self) -> str:
        return f"<Library {self.workspace.root}, snapshot {self._snapshot and self._snapshot.id}>"

    @property
    def snapshot(self) -> Snapshot:
        self._snapshot = self._snapshot or open_snapshot(self.workspace)
        return self._snapshot

    def snapshots(self) -> list[str]:
        """The ids of the snapshots that are kept, oldest first."""
        return [snapshot.id for snapshot in all_snapshots(self.workspace)]

    def at(self, snapshot: str) -> "Library":
        return Library(self.workspace.root, snapshot, self.workspace.overrides)

    def latest(self) -> "Library":
        return Library(self.workspace.root, settings=self.workspace.overrides)

    def sql(self, query: str, parameters: object = None) -> "DuckDBPyRelation":
        """Query the views. Call `.df()`, `.fetchall()` or `.to_arrow_table()` on the result."""
        return self._current_views().sql(query, parameters)

    def status(self) -> "Status":
        """The snapshot's pages by state, and how each site is doing."""
        from kesou.status import status

        return status(self._current_views())

    def why(self, url: str) -> "Explanation":
        """Why an address, or an imported file, is or is not in the index. Print it for the whole story."""
        from kesou.status import explain

        return explain(self._current_views(), url)

    def overview(self) -> "Overview":
        """The tables behind the report and the notebooks: holdings, gaps, failing sites and so on."""
        from kesou.overview import Overview

        return Overview(self._current_views(), self.snapshot, self.search)

    def report(self, file: str | PathLike[str] = "report.html", month: str | None = None) -> Path:
        """Write the page of `kesou report`. `month`, such as "2026-09", is the one whose additions it lists."""
        from kesou.report.page import write_report

        return write_report(self.overview(), Path(file), month)

    def deny(self, *patterns: str) -> list[str]:
        """Take pages down at once, as `kesou deny` does. Returns their URLs."""
        from kesou.withdrawing import deny, open_even_if_broken

        return deny(open_even_if_broken(self.workspace.root), patterns).urls

    def undo_deny(self, *patterns: str) -> None:
        from kesou.withdrawing import open_even_if_broken, undo_deny

        undo_deny(open_even_if_broken(self.workspace.root), patterns)

    def rollback(self, snapshot: str | None = None) -> "Library":
        """Put a snapshot back in service, by default the one before the current one, and return the library at it."""
        from kesou.withdrawing import roll_back

        return self.at(roll_back(Workspace.open(self.workspace.root), snapshot).id)

    def search(self, query: str = "", limit: int = 10, **options: Any) -> "Results":
        """The options are offset, sort, facets, explain and the filters of docs/search.md."""
        return self._engine.search(query, limit=limit, **options)

    def picture_query(self, picture: bytes) -> str:
        """The text in a photo or screenshot of a problem, as a query for `search`."""
        from kesou.transforms.ocr.recognising import picture_query

        return picture_query(picture)

    def original(self, url: str) -> "Original | None":
        """The `name` and `body` of the stored file behind a hit."""
        return self._engine.originals.get(url)

    def worksheet(
        self, ids: Iterable[str], file: str | PathLike[str], title: str = "", answers: str = "end"
    ) -> "Written":
        """Write these problems to a Word file, as `kesou worksheet` does. `answers` is end, each or none."""
        from kesou.worksheets.writing import write_worksheet

        return write_worksheet(self._engine, ids.split() if isinstance(ids, str) else ids, Path(file), title, answers)

    def suggest(self, prefix: str, limit: int = 10) -> list[str]:
        return self._engine.suggest(prefix, limit)

    def similar(self, url: str, limit: int = 10, passage: int | None = None) -> "Results":
        """The pages most like this one, or the problems most like the passage with that number."""
        return self._engine.similar(url, limit, passage)

    def hits(self, query: str, limit: int = 10) -> "LinkAnalysis":
        """The query's authorities and hubs."""
        return self._engine.hits(query, limit)

    def segment(self, text: str) -> list[str]:
        """The text's words, spelled as in the text."""
        return self._analyser.cut(text)

    def classify(self, texts: str | Iterable[str]) -> "list[list[Label]]":
        """Each text's chapters, best first, by the workspace's samples."""
        from kesou.transforms.classify.classifier import classify_texts

        return classify_texts(self._classifier, self._analyser, [texts] if isinstance(texts, str) else list(texts))

    def evaluate(self, table: str | PathLike[str] | None = None) -> "Evaluation":
        """The classifier's scores, confusions and suspect samples: on a test table, or by cross-validation."""
        from kesou.courses import evaluate_workspace

        return evaluate_workspace(self.workspace, table)[0]

    def label(self, target: str, chapters: Iterable[str], passage: int | None = None) -> "Correction":
        """Correct a page, one of its passages, a folder or a pattern, as `kesou label` does."""
        from kesou.courses import correct

        return correct(
            self._current_views(), target, [chapters] if isinstance(chapters, str) else list(chapters), passage
        )

    def _current_views(self) -> "Views":
        # Settings are read again, so that a new deny rule applies at once.
        self._views.workspace = Workspace.open(self.workspace.root, self.workspace.overrides)
        return self._views

    @cached_property
    def _views(self) -> "Views":
        from kesou.storage.views import Views

        return Views(self.workspace, self._snapshot)

    @property
    def _engine(self) -> "Engine":
        return self._live.current()

    @cached_property
    def _live(self) -> "LiveEngine":
        from kesou.search.live import LiveEngine

        return LiveEngine(self.workspace, self.snapshot.id)

    @cached_property
    def _analyser(self) -> "Analyser":
        from kesou.inputs.word_lists import read_lexicon
        from kesou.transforms.text.analyser import load_analyser

        return load_analyser(read_lexicon(self.workspace))

    @cached_property
    def _classifier(self) -> "Classifier":
        from kesou.courses import full_training_set
        from kesou.transforms.classify.classifier import Classifier

        return Classifier(full_training_set(self.workspace), self._analyser, self.workspace.settings.classify)
