"""Loading and fitting what a small build will need, in the seconds during which its Prefect server starts."""

import threading
from contextlib import suppress

from kesou.crawl_policy.page_states import page_states
from kesou.flows import stages
from kesou.flows.plan import plan_build, read_inputs
from kesou.storage.parts import is_among, read_part
from kesou.storage.snapshots import current_snapshot
from kesou.storage.workspace import Workspace
from kesou.transforms.catalog import keys_of, pending_originals
from kesou.transforms.stage import Corpus

_warming = threading.Lock()


def start_warm_up(workspace: Workspace) -> None:
    """It only fills caches, so it needs no writer's lock. A fault will show again in the build."""

    def run() -> None:
        with suppress(Exception):
            _fill_caches(workspace)
        _warming.release()

    _warming.acquire()
    threading.Thread(target=run).start()


def await_warm_up() -> None:
    with _warming:
        pass


def _fill_caches(workspace: Workspace) -> None:
    plan, states = plan_build(workspace, read_inputs(workspace)), page_states(workspace)
    stored = plan.results[stages.STAGES[0].name].read(["raw_key"])["raw_key"].drop_null().to_numpy()
    current = current_snapshot(workspace)
    if has_new_pages := not is_among(keys_of(states, pending_originals(states)), stored).all():
        plan.load_models()
    if current and (has_new_pages or current.manifest().choices != plan.choices()):
        corpus = Corpus(read_part(current.catalog), plan.inputs, plan.results, current, current)
        for stage in stages.STAGES:
            stage.warm_up(corpus)
