"""After a correction, refitting on a second core while the command is still importing Prefect.

A child process runs a stage's whole-library step on the catalog of the snapshot in service. The build gives that step
the result as its previous snapshot, and the step takes over what still applies, as it does from any other.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from tempfile import TemporaryDirectory

from kesou.processes import die_with_parent, spare_pandas, start_child, trim_startup
from kesou.storage.snapshots import Snapshot, current_snapshot
from kesou.storage.workspace import Workspace

STAGE = "classify"

_current: ContextVar[tuple["Popen[bytes]", Snapshot] | None] = ContextVar("rehearsal", default=None)


def is_corrected(workspace: Workspace) -> bool:
    """Whether corrections.csv is newer than the snapshot in service."""
    with suppress(OSError):
        if snapshot := current_snapshot(workspace):
            return (workspace.root / "corrections.csv").stat().st_mtime > snapshot.manifest_file.stat().st_mtime
    return False


@contextmanager
def rehearsing(root: Path, overrides: list[str]) -> Iterator[None]:
    with (
        TemporaryDirectory(prefix="kesou-") as folder,
        start_child(__name__, root, folder, *overrides, stdout=PIPE, stderr=DEVNULL) as child,
    ):
        token = _current.set((child, Snapshot(Path(folder))))
        try:
            yield
        finally:
            _current.reset(token)
            child.kill()


def rehearsed(stage: str, previous: Snapshot | None) -> tuple[Snapshot | None, int]:
    """What a stage may take results from, and how many pages were worked on for that. A fault shows in the build."""
    if stage == STAGE and previous and (current := _current.get()):
        child, snapshot = current
        assert child.stdout
        if (report := child.stdout.readline().decode().split())[:1] == [previous.id]:
            return snapshot, int(report[1])
    return previous, 0


def _rehearse(workspace: Workspace, draft: Snapshot) -> None:
    import msgspec
    import pyarrow.compute as pc

    from kesou.flows.plan import plan_build, read_inputs
    from kesou.flows.stages import STAGES
    from kesou.inputs.training_set import Learned, LearnedStore
    from kesou.storage.parts import read_part
    from kesou.transforms.stage import Corpus

    class Unsaved(LearnedStore):
        def write(self, course: str, learned: Learned) -> None:
            pass

    inputs = read_inputs(workspace)
    plan = plan_build(workspace, msgspec.structs.replace(inputs, learned=Unsaved(inputs.learned.courses)))
    (finish,) = (stage.finish for stage in STAGES if stage.name == STAGE)
    if finish and (previous := current_snapshot(workspace)) and previous.manifest().versions == plan.versions:
        catalog = read_part(previous.catalog)
        states = pc.if_else(pc.equal(catalog["state"], "indexed"), None, catalog["state"])
        catalog = catalog.set_column(catalog.column_names.index("state"), "state", states)
        versions = plan.versions[STAGE], plan.versions["build"]
        worked = finish(Corpus(catalog, plan.inputs, plan.results, draft, previous, *versions)).worked
        for file in previous.folder.iterdir():
            with suppress(FileExistsError):
                (draft.folder / file.name).symlink_to(file)
        print(previous.id, worked, flush=True)


if __name__ == "__main__":
    die_with_parent()
    trim_startup()
    spare_pandas()
    _rehearse(Workspace.open(sys.argv[1], sys.argv[3:]), Snapshot(Path(sys.argv[2])))
