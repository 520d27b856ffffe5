"""What someone who watches a run is shown."""

import subprocess
import threading
from urllib.parse import quote

import pytest
from prefect.client.schemas.filters import ArtifactFilter, FlowRunFilter, LogFilter

import kesou
from kesou.flows import progress
from kesou.flows.artifacts import workspace_tag
from kesou.flows.endings import close_dead_runs
from kesou.flows.launch import launch
from kesou.flows.notify import Notifier
from kesou.storage.workspace import Workspace
from support.commands import command, wait_for
from support.commands import kesou as run_command
from support.school import LESSON, Reply, School, page
from support.workspaces import lessons, store


def site(count):
    """A home page and its lessons, `count` pages in all."""
    pages = {f"/{number}.html": page(f"第{number}课", f"{number} {LESSON}") for number in range(1, count)}
    return {"/": page("首页", LESSON, pages), **pages}


def artifacts(client, root):
    tagged = ArtifactFilter.model_validate({"key": {"like_": f"-{workspace_tag(Workspace.open(root))}"}})
    return {artifact.key: artifact.data for artifact in client.read_artifacts(artifact_filter=tagged)}


def only_run(client, root):
    (run,) = client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate({"name": {"like_": root.name}}))
    return run


def task_states(client, run):
    tasks = client.read_task_runs(flow_run_filter=FlowRunFilter.model_validate({"id": {"any_": [run.id]}}))
    return [task.state.name for task in tasks]


@pytest.mark.slow
def test_a_cancelled_crawl_is_recorded_as_far_as_it_came(prefect, tmp_path):
    pages, has_ended = site(60), threading.Event()

    def answer(asked):
        if len(school.paths()) > 17:
            has_ended.wait(600)
        return pages.get(asked.path) or Reply(status=404)

    with School({"*": answer}) as school:
        settings = ["--set", "crawl.delay=0", "--set", "crawl.concurrency=1"]
        with subprocess.Popen(command("crawl", school.url, "-w", tmp_path, *settings), stderr=subprocess.PIPE) as run:
            wait_for(lambda: len(school.paths()) == 18)
            run.terminate()
            said = run.communicate(timeout=120)[1]
        has_ended.set()
    assert b"Traceback" not in said
    library = kesou.open(tmp_path)
    assert library.sql("SELECT count(key) FROM fetches").fetchall() == [(17,)]
    assert library.sql("SELECT worked, kept, error FROM runs").fetchall() == [(17, 17, "cancelled")]
    run = only_run(prefect, tmp_path)
    wait_for(lambda: task_states(prefect, run) == ["Cancelled"])
    logs = prefect.read_logs(LogFilter.model_validate({"flow_run_id": {"any_": [run.id]}}))
    assert run.state.name == "Cancelled"
    assert logs
    assert not any("Crash" in log.message for log in logs)


@pytest.mark.slow
def test_a_killed_run_and_its_task_are_closed_with_one_notice(prefect, tmp_path, inbox):
    has_ended = threading.Event()
    with School({"/": lambda _: has_ended.wait(600) and page("首页", LESSON)}) as school:
        with subprocess.Popen(command("crawl", school.url, "-w", tmp_path), stderr=subprocess.DEVNULL) as process:
            wait_for(school.paths)
            run, notifier = only_run(prefect, tmp_path), Notifier(tmp_path, inbox.webhook())
            wait_for(lambda: task_states(prefect, run) == ["Running"])
            close_dead_runs(notifier)
            assert inbox.messages == []
            process.kill()
        has_ended.set()
    for _ in range(2):
        close_dead_runs(notifier)
    assert (only_run(prefect, tmp_path).state.name, task_states(prefect, run)) == ("Crashed", ["Crashed"])
    assert len(inbox.about("a run crashed")) == len(inbox.messages) == 1


@pytest.mark.slow
def test_a_crawl_s_progress_is_measured_against_what_is_waiting(prefect, tmp_path, monkeypatch, capsys):
    shown = []
    monkeypatch.setattr(progress, "REPORT_SECONDS", 0)
    monkeypatch.setattr(progress, "update_progress_artifact", lambda _, percent: shown.append(percent))
    with School(site(60)) as school:
        launch("crawl", tmp_path, ["crawl.delay=0.04"], urls=[school.url])
    assert any(20 < percent < 100 for percent in shown)
    assert shown[-1] == 100
    said = capsys.readouterr().err
    assert " of 60 pages" in said
    assert "50,000" not in said


def test_a_failing_site_is_a_warning_and_a_mark_on_the_run_and_chinese_addresses_are_readable(prefect, tmp_path):
    pages = {"/": page("首页", LESSON, ["/数列.html"]), quote("/数列.html"): page("数列", f"第二课 {LESSON * 2}")}
    with School(pages) as well, School({"*": Reply(status=403)}) as failing:
        launch("run", tmp_path, ["crawl.delay=0", "dedup.enabled=false"], urls=[well.url, failing.url])
    run = only_run(prefect, tmp_path)
    assert (run.state.name, failing.site in run.state.message, well.site in run.state.message) == (
        "Warnings",
        True,
        False,
    )
    warned = LogFilter.model_validate({"flow_run_id": {"any_": [run.id]}, "level": {"ge_": 30}})
    assert [log.message.partition(". ")[0] for log in wait_for(lambda: prefect.read_logs(warned))] == [
        f"{failing.site}: HTTP 403"
    ]
    assert any(r"\/数列\.html" in data for data in artifacts(prefect, tmp_path).values())


def test_a_skipped_run_is_one_line(prefect, tmp_path):
    store(tmp_path, lessons(1))
    with Workspace.open(tmp_path).writing():
        said = run_command("build", "-w", tmp_path, fails=True).stderr
    assert said.splitlines() == [f"kesou: Another run is writing to {tmp_path}. Try again when it has finished."]


def test_two_workspaces_of_one_name_have_artifacts_of_their_own(prefect, tmp_path):
    roots = {count: tmp_path / str(count) / "数学库" for count in (2, 3)}
    for count, root in roots.items():
        root.mkdir(parents=True)
        store(root, lessons(count))
        kesou.build(root)
    first, second = (artifacts(prefect, root) for root in roots.values())
    assert not first.keys() & second.keys()
    for count, own in zip(roots, (first, second), strict=True):
        (funnel,) = (data for key, data in own.items() if "funnel" in key)
        assert f"| indexed | {count} |" in funnel
