import os
import re
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import psutil
import pytest
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.client.schemas.filters import DeploymentFilter
from prefect.client.schemas.schedules import IntervalSchedule
from prefect.states import Cancelling
from prefect.workers.process import ProcessWorker

import kesou
from kesou.flows.schedule import serve_deployments
from kesou.storage.errors import KesouError
from kesou.storage.workspace import Workspace
from support.commands import children_running, command, wait_for
from support.commands import kesou as run_command
from support.school import LESSON, School, page
from support.workspaces import lessons, store


def runs_of(client, deployment):
    return client.read_flow_runs(deployment_filter=DeploymentFilter.model_validate({"id": {"any_": [deployment.id]}}))


@contextmanager
def scheduled(root):
    with psutil.Popen(command("schedule", "-w", root), stdout=subprocess.PIPE) as schedule:
        try:
            assert schedule.stdout.readline().startswith(b"Prefect UI")
            yield schedule
        finally:
            if schedule.poll() is None:
                schedule.kill()


@pytest.mark.slow
def test_however_a_night_ends_it_is_told_and_the_next_one_runs(prefect, tmp_path, inbox):
    root, may_answer = tmp_path / "ticking", threading.Event()
    root.mkdir()

    def answer(_):
        may_answer.wait(600)
        return page("数列", LESSON)

    def nights(state):
        return [run for run in runs_of(prefect, deployments["nightly"]) if run.state.name == state]

    def crawling():
        """The run's process and its spider, once that waits for the school."""
        asked = len(school.paths())
        wait_for(lambda: len(school.paths()) > asked)
        return children_running(schedule.pid, "kesou.flows.deployed_run") + children_running(schedule.pid, "spiders")

    def have_ended(processes):
        return not any(process.is_running() and process.status() != "zombie" for process in processes)

    with School({"/": answer}) as school:
        (root / "seeds.txt").write_text(school.url)
        settings = f'schedule.notify = "{inbox.webhook()}"\ncrawl.delay = 0'
        (root / "kesou.toml").write_text(settings)
        with scheduled(root) as schedule:
            deployments = {d.name.split()[1]: d for d in prefect.read_deployments() if d.name.startswith("ticking")}
            assert set(deployments) == {"nightly", "rebuild", "housekeeping"}
            assert set(deployments["nightly"].parameter_openapi_schema["properties"]) >= {"refresh", "settings"}
            prefect.create_deployment_schedules(deployments["nightly"].id, [(IntervalSchedule(interval=4), True)])

            cancelled = crawling()
            assert "Another `kesou schedule`" in run_command("schedule", "-w", root, fails=True).stderr
            wait_for(lambda: nights("Skipped") and inbox.about("a run was skipped"))
            prefect.set_flow_run_state(nights("Running")[0].id, Cancelling())
            wait_for(lambda: have_ended(cancelled) and nights("Cancelled"))
            assert inbox.messages == inbox.about("a run was skipped")

            crawling()[0].kill()
            wait_for(lambda: nights("Crashed") and inbox.about("a run crashed"))

            family = [schedule, *crawling()]
            for process in family:
                process.terminate()
            assert schedule.wait() == 0
            wait_for(lambda: have_ended(family))
            assert (len(inbox.about("a run was stopped")), len(inbox.about("a run crashed"))) == (1, 1)

        wait_for(lambda: any(run.expected_start_time < datetime.now(UTC) for run in nights("Scheduled")))
        may_answer.set()
        with scheduled(root) as schedule:
            wait_for(lambda: nights("Completed"))
            schedule.send_signal(signal.SIGINT)
            assert schedule.wait() == 0
    assert nights("Missed")
    assert len(inbox.about("a night was missed")) == 1
    assert kesou.open(root).search("公差").total == 1


@pytest.mark.slow
def test_prefect_yaml_deploys_to_a_process_work_pool(prefect, tmp_path):
    store(tmp_path, lessons(3))

    def prefect_command(*arguments):
        environment = os.environ | {"KESOU_WORKSPACE": str(tmp_path)}
        folder = Path(__file__).parents[2]
        program = [sys.executable, "-m", "prefect", *arguments]
        return subprocess.check_output(program, cwd=folder, env=environment, stderr=subprocess.STDOUT, text=True)

    # `prefect work-pool create` would have the server fetch a list of workers from the internet.
    template = ProcessWorker.get_default_base_job_template()
    prefect.create_work_pool(WorkPoolCreate(name="kesou", type="process", base_job_template=template))
    prefect_command("--no-prompt", "deploy", "--all")
    rebuild = prefect.read_deployment_by_name("kesou-build/rebuild")
    assert rebuild.global_concurrency_limit is None
    run = prefect.create_flow_run_from_deployment(rebuild.id)
    (busy := tmp_path / "busy").mkdir()
    blocked = prefect.create_flow_run_from_deployment(rebuild.id, parameters={"workspace": str(busy)})
    with Workspace.open(busy).writing():
        assert "Traceback" not in prefect_command("worker", "start", "--pool", "kesou", "--run-once")
    assert [prefect.read_flow_run(each.id).state.name for each in (run, blocked)] == ["Completed", "Skipped"]
    assert kesou.open(tmp_path).search("site:a.example").total == 3


@pytest.mark.parametrize("cron", ["0 0 2 * * *", "0 0 2 * * ?", "0 0 2 * * ? *"])
def test_a_cron_with_seconds_is_refused_with_the_right_spelling(prefect, tmp_path, cron):
    with pytest.raises(KesouError, match=re.escape('it is "0 2 * * *"')):
        serve_deployments(tmp_path, [f"schedule.cron={cron}"], 0)


@pytest.mark.parametrize("setting", ["schedule.cron=nightly", "schedule.timezone=Beijing"])
def test_a_wrong_schedule_is_named_and_told_once(prefect, tmp_path, setting, inbox):
    name = setting.partition("=")[0]
    for _ in range(2):
        with pytest.raises(KesouError, match=name):
            serve_deployments(tmp_path, [setting, f"schedule.notify={inbox.webhook()}"], 0)
    assert len(inbox.about(name)) == 1
