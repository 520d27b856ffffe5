"""A real Dask scheduler and two workers on loopback."""

import json
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

import kesou
from support.commands import command, wait_for
from support.sample_pictures import CONE_PROBLEM, encoded
from support.workspaces import build, lessons, pack_samples, store, write_samples


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_builds_what_one_machine_builds(prefect, tmp_path):
    local, shared, address_file = tmp_path / "local", tmp_path / "shared", tmp_path / "scheduler.json"
    write_samples(local, pack_samples()[::3])
    for site in "abcd":
        store(local, lessons(40 + ord(site) % 4, f"http://{site}.example"))
    store(local, {"http://a.example/photo.png": ("image/png", encoded(CONE_PROBLEM))})
    shutil.copytree(local, shared)

    with ExitStack() as stack:

        def start(*arguments):
            process = stack.enter_context(subprocess.Popen(arguments, cwd=tmp_path, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        dask = (sys.executable, "-m", "dask")
        loopback = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")
        start(*dask, "scheduler", *loopback, "--port", "0", "--scheduler-file", address_file)
        address = json.loads(wait_for(lambda: address_file.exists() and address_file.read_text()))["address"]
        workers = [start(*dask, "worker", address, *loopback, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        run = start(*command("build", "-w", shared, "--set", f"build.dask_address={address}"))
        wait_for(lambda: any(shared.glob("data/derived/dedup/*/*")) or run.poll() is not None)
        workers[0].kill()
        assert run.wait(120) == 0

    build(local)
    for view in ("pages", "labels", "terms"):
        on_cluster, here = (kesou.open(root).sql(f"FROM {view} ORDER BY ALL").fetchall() for root in (shared, local))
        assert on_cluster == here != []
    assert any(task.name.startswith("segment batch") for task in prefect.read_task_runs(sort="END_TIME_DESC"))
