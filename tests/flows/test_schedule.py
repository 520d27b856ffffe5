import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from prefect.client.schemas.filters import DeploymentFilter
from prefect.states import Cancelling

import kesou
from kesou.demo import demo_workspace
from support.commands import command, wait_for
from support.commands import kesou as run_command
from support.workspaces import lessons, store


def runs_of(client, deployment):
    return client.read_flow_runs(deployment_filter=DeploymentFilter.model_validate({"id": {"any_": [deployment.id]}}))


def spiders(process):
    return [child for child in process.children(recursive=True) if "kesou.spiders.child" in command_line(child)]


def command_line(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []


def test_a_cron_tick_starts_the_run_and_cancel_stops_its_spider(prefect, tmp_path):
    root = tmp_path / "ticking"
    quick = os.environ | {"PREFECT_RUNNER_POLL_FREQUENCY": "1"}
    with demo_workspace(root) as home_pages:
        (root / "seeds.txt").write_text("\n".join(home_pages))
        # The sixth field is seconds. At this delay the crawl lasts until it is cancelled.
        (root / "kesou.toml").write_text('schedule.cron = "* * * * * */5"\ncrawl.delay = 3')
        schedule = psutil.Popen(command("schedule", "-w", root), env=quick, stderr=subprocess.DEVNULL)
        try:
            (spider,) = wait_for(lambda: spiders(schedule))
            deployments = {d.name.split()[1]: d for d in prefect.read_deployments() if d.name.startswith("ticking")}
            assert set(deployments) == {"nightly", "rebuild", "housekeeping"}
            assert set(deployments["nightly"].parameter_openapi_schema["properties"]) >= {"refresh", "settings"}

            wait_for(lambda: any(root.glob("data/raw/*.parquet")))
            # The ticks that meet the run are dropped.
            wait_for(lambda: any(run.state.is_cancelled() for run in runs_of(prefect, deployments["nightly"])))
            (running,) = [run for run in runs_of(prefect, deployments["nightly"]) if run.state.is_running()]
            prefect.set_flow_run_state(running.id, Cancelling())
            wait_for(lambda: not spider.is_running() and prefect.read_flow_run(running.id).state.is_cancelled())
        finally:
            family = [schedule, *schedule.children(recursive=True)]
            schedule.send_signal(signal.SIGINT)
            survivors = psutil.wait_procs(family, 45)[1]
            for process in survivors:
                process.kill()
    assert not survivors
    assert kesou.open(root).sql("SELECT count(*) > 0 FROM fetches").fetchall() == [(True,)]


def test_prefect_yaml_deploys_to_a_process_work_pool(prefect, tmp_path):
    store(tmp_path, lessons(3))

    def prefect_command(*arguments):
        environment = os.environ | {"KESOU_WORKSPACE": str(tmp_path)}
        folder = Path(__file__).parents[2]
        subprocess.run([sys.executable, "-m", "prefect", *arguments], cwd=folder, env=environment, check=True)

    prefect_command("work-pool", "create", "kesou", "--type", "process")
    prefect_command("--no-prompt", "deploy", "--all")
    run = prefect.create_flow_run_from_deployment(prefect.read_deployment_by_name("kesou-build/rebuild").id)
    prefect_command("worker", "start", "--pool", "kesou", "--run-once")
    assert prefect.read_flow_run(run.id).state.is_completed()
    assert kesou.open(tmp_path).search("site:a.example").total == 3


@pytest.mark.parametrize("setting", ["schedule.cron=nightly", "schedule.timezone=Beijing"])
def test_a_wrong_schedule_is_named(tmp_path, setting):
    assert setting.partition("=")[0] in run_command("schedule", "-w", tmp_path, "--set", setting, fails=True).stderr
