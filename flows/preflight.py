"""What can be told of a run before it begins: that it lacks input, has nothing to do, or is large."""

from collections.abc import Iterable
from typing import NoReturn

from kesou.messages import Message, inform
from kesou.storage.errors import KesouError
from kesou.storage.runs import running_marks
from kesou.storage.snapshots import current_snapshot
from kesou.storage.workspace import Workspace

LARGE_BYTES = 2 << 20


def check_ready(name: str, workspace: Workspace, urls: Iterable[str]) -> None:
    if name in ("run", "build") and workspace.settings.import_.folders:
        pass
    elif name in ("run", "crawl"):
        from kesou.inputs.seeds import read_seeds, seed_address

        if not read_seeds(workspace) + list(map(seed_address, urls)):
            raise KesouError(
                Message(
                    "No seeds. Put addresses in {0}, or give one: kesou {1} URL", workspace.root / "seeds.txt", name
                )
            )
    elif not any(workspace.data.glob("raw/*.parquet")):
        raise KesouError(
            Message("{0} has no pages yet. Run `kesou run URL` or `kesou import PATH` first.", workspace.root)
        )
    with workspace.writing():
        pass


def is_large_first_build(workspace: Workspace) -> bool:
    stored = sum(file.stat().st_size for file in workspace.data.glob("raw/*.parquet"))
    return stored > LARGE_BYTES and not (current_snapshot(workspace) or workspace.settings.build.dask_address)


class _HasWork(Exception):
    pass


class _Printed:
    def __call__(self, stage: str, done: int, total: int) -> None:
        pass

    def say(self, line: str) -> None:
        inform(line)


def has_nothing_to_build(workspace: Workspace) -> bool:
    """Whether a build, which is tried here, ends without asking for a task."""
    if not current_snapshot(workspace) or any(running_marks(workspace.root).glob("*")):
        return False
    from kesou.flows.build import build_library
    from kesou.importing.importer import Importer
    from kesou.storage.views import write_views_file

    def refuse(*_: object) -> NoReturn:
        raise _HasWork

    with workspace.writing():
        if Importer(workspace, print).finds_changes():
            return False
        try:
            build_library(workspace, refuse, refuse, _Printed())
            write_views_file(workspace)
        # A fault shows again in the flow run, which records it.
        except (_HasWork, KesouError):
            return False
    return True
