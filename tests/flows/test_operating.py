"""Flows against a real Prefect server."""

import errno
import http.client
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import psutil
import pytest
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import ArtifactFilter, FlowRunFilter

import kesou
from kesou.flows import connection
from kesou.flows.artifacts import workspace_tag
from kesou.flows.launch import launch
from kesou.flows.server import LocalServer
from kesou.flows.stages import STAGES
from kesou.storage.errors import KesouError
from kesou.storage.workspace import Workspace
from support.commands import children_running, command, wait_for
from support.commands import kesou as run_command
from support.inbox import TOKEN
from support.school import LESSON, Reply, School, page
from support.workspaces import build, lesson, lessons, store

TASKS = {*(stage.name for stage in STAGES), "publish", "feedback"}


def flow_runs(client, root):
    named = FlowRunFilter.model_validate({"name": {"like_": root.name}})
    return client.read_flow_runs(flow_run_filter=named, sort="START_TIME_ASC")


def tasks_of(client, run):
    return client.read_task_runs(flow_run_filter=FlowRunFilter.model_validate({"id": {"any_": [run.id]}}))


def finished_tasks(client, run):
    return {task.name for task in tasks_of(client, run) if task.state and task.state.is_completed()}


def indexed(root):
    return kesou.open(root).search("site:a.example").total


def test_a_build_shows_its_tasks_and_artifacts_with_crawled_text_as_text(prefect, tmp_path):
    hostile = lesson("![x](http://b.example/x) | <img>", "数列的求和方法。" * 9)
    store(tmp_path, {"http://a.example/a": hostile, "http://a.example/b": lesson("乙", "椭圆。", [("/a", "数列")])})
    store(tmp_path, {"http://a.example/c": None})
    kesou.build(tmp_path)
    (run,) = flow_runs(prefect, tmp_path)
    wait_for(lambda: finished_tasks(prefect, run) == TASKS)
    artifacts = prefect.read_artifacts(
        artifact_filter=ArtifactFilter.model_validate({"flow_run_id": {"any_": [run.id]}})
    )
    # Another workspace on the same server has other keys.
    tag = workspace_tag(Workspace.open(tmp_path))
    assert tag != workspace_tag(Workspace.open(tmp_path.parent))
    reports = {
        artifact.key.removesuffix(f"-{tag}"): artifact.data for artifact in artifacts if tag in (artifact.key or "")
    }
    assert {"kesou-stages", "kesou-funnel", "kesou-chapters", "kesou-hubs", "kesou-authorities"} <= set(reports)
    assert r"\!\[x\]\(http" in reports["kesou-authorities"]
    assert r"| failed | 1 | HTTP 404 |" in reports["kesou-funnel"]
    assert {stage for (stage,) in kesou.open(tmp_path).sql("SELECT stage FROM runs").fetchall()} == TASKS


@pytest.mark.slow
def test_a_flow_runs_twice_in_one_interpreter_and_from_a_thread(prefect, tmp_path):
    store(tmp_path, lessons(2))
    kesou.build(tmp_path)
    store(tmp_path, lessons(3))
    with ThreadPoolExecutor() as threads:
        threads.submit(kesou.build, tmp_path).result()
    assert indexed(tmp_path) == 3
    assert kesou.build(tmp_path) == []


@pytest.mark.slow
def test_a_flow_runs_from_a_notebook_on_the_embedded_server(tmp_path, prefect_server):
    import nbclient
    import nbformat

    store(tmp_path, lessons(450))
    code = "import kesou; kesou.build(); print(kesou.open().sql('SELECT count(*) FROM pages').fetchall())"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    nbclient.execute(notebook, cwd=tmp_path)
    assert "[(450,)]" in "".join(output.get("text", "") for output in notebook.cells[0].outputs)

    # A server that is started later reads the same database.
    with SyncPrefectClient(prefect_server.api_url) as later:
        (run,) = flow_runs(later, tmp_path)
        assert (run.state.name, finished_tasks(later, run)) == ("Completed", TASKS)
        assert any(artifact.flow_run_id == run.id for artifact in later.read_artifacts())


def test_a_build_with_nothing_to_do_starts_no_server(tmp_path, monkeypatch):
    class Started(Exception):
        pass

    def start(*_):
        raise Started

    (root := tmp_path / "library").mkdir()
    (drive := tmp_path / "drive").mkdir()
    for name in ("甲.txt", "乙.txt", "空.txt"):
        (drive / name).write_text("" if name == "空.txt" else name + LESSON, "utf-8")
    (root / "kesou.toml").write_text(f'import.folders = ["{drive}"]')
    kesou.import_paths(root, [drive])
    monkeypatch.setattr(LocalServer, "start", start)
    monkeypatch.setattr(connection, "_embedded", [])
    changes = [
        lambda: (root / "synonyms.txt").write_text("教案,教学设计", "utf-8"),
        lambda: (drive / "甲.txt").write_text(LESSON * 2, "utf-8"),
        lambda: (drive / "乙.txt").unlink(),
    ]
    for change in changes:
        kesou.import_paths(root, [drive])
        build(root)
        assert kesou.build(root) == []
        change()
        with pytest.raises(Started):
            kesou.build(root)


def test_of_two_runs_that_meet_one_says_so_and_exits(prefect, tmp_path):
    from kesou.flows import pipeline

    store(tmp_path, lessons(2))
    with Workspace.open(tmp_path).writing():
        assert "Another run is writing" in run_command("build", "-w", tmp_path, fails=True).stderr
        scheduled = pipeline.build(str(tmp_path), return_state=True)
    assert scheduled.is_cancelled()
    assert "Another run is writing" in scheduled.message


@pytest.mark.slow
def test_a_killed_run_leaves_the_last_snapshot_and_no_process_and_the_next_one_finishes(prefect, tmp_path, inbox):
    store(tmp_path, lessons(2))
    build(tmp_path)
    store(tmp_path, lessons(450))
    with subprocess.Popen(command("build", "-w", tmp_path), stderr=subprocess.PIPE, text=True) as run:
        assert any(line.startswith("extract: kept") for line in run.stderr)
        children = psutil.Process(run.pid).children(recursive=True)
        run.kill()
    assert children
    wait_for(lambda: not any(child.is_running() and child.status() != "zombie" for child in children), 10)
    assert indexed(tmp_path) == 2

    records = kesou.build(tmp_path, [f"schedule.notify={inbox.webhook()}"])
    assert len(inbox.about("a run crashed")) == len(inbox.messages) == 1
    assert (records[0].worked, indexed(tmp_path)) == (0, records[-1].kept)
    assert [run.state.name for run in flow_runs(prefect, tmp_path)] == ["Crashed", "Completed"]
    assert len(list(tmp_path.glob("data/snapshots/*"))) == 2


@pytest.mark.slow
def test_a_dead_worker_costs_a_retry(prefect, tmp_path):
    store(tmp_path, lessons(450))
    with subprocess.Popen(command("build", "-w", tmp_path, "--set", "build.workers=2"), stderr=subprocess.PIPE) as run:
        # The workers are started for the first stage's batches, so those are waiting.
        wait_for(lambda: children_running(run.pid, "LokyProcess"))[0].kill()
        assert b"Traceback" not in run.communicate()[1]
    assert run.returncode == 0
    (recorded,) = flow_runs(prefect, tmp_path)
    wait_for(lambda: finished_tasks(prefect, recorded) == TASKS)
    assert {task.name: task.run_count for task in tasks_of(prefect, recorded) if task.run_count > 1} == {"extract": 2}
    assert kesou.open(tmp_path).sql("SELECT count(*), count(text) FROM pages").fetchall() == [(450, 450)]


def test_a_full_disk_is_one_line_and_a_notice_and_housekeeping_frees_space(prefect, tmp_path, monkeypatch, inbox):
    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    for count in (1, 2):
        store(tmp_path, lessons(count))
        build(tmp_path)
    store(tmp_path, lessons(3))
    with monkeypatch.context() as disk:
        disk.setattr("kesou.storage.atomic.sync", no_space)
        disk.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))
        with pytest.raises(KesouError, match="is full"):
            kesou.build(tmp_path, [f"schedule.notify={inbox.webhook()}"])
        assert inbox.about("磁盘已满")
        assert launch("housekeep", tmp_path)[0].kept == 1
    assert (len(list(tmp_path.glob("data/snapshots/*"))), indexed(tmp_path)) == (1, 2)
    kesou.build(tmp_path)
    assert indexed(tmp_path) == 3


def test_a_held_back_snapshot_is_told_and_prefect_never_sees_the_token(prefect, tmp_path, inbox):
    pages = lessons(30)
    store(tmp_path, pages)
    build(tmp_path)
    store(tmp_path, dict.fromkeys(list(pages)[:12]))
    with pytest.raises(KesouError, match="Held back"):
        kesou.build(tmp_path, [f"schedule.notify={inbox.webhook()}", "build.workers=1"])
    assert inbox.about("暂不发布")
    (run,) = flow_runs(prefect, tmp_path)
    assert run.parameters["settings"] == ["build.workers=1"]
    assert TOKEN not in str([run, prefect.read_logs(), prefect.read_artifacts()])


@pytest.mark.slow
def test_a_crawl_outlives_its_prefect_server_and_a_socks_proxy_and_names_a_failing_site(tmp_path, inbox):
    def kill_the_server(_):
        for server in children_running(run.pid, "kesou.flows.server"):
            server.kill()
        return page("数列", LESSON)

    with School({"/": kill_the_server}) as well, School({"*": Reply(status=403)}) as failing:
        arguments = command("run", well.url, failing.url, "-w", tmp_path, "--set", "crawl.delay=0")
        (tmp_path / "kesou.toml").write_text(f'schedule.notify = "{inbox.webhook()}"')
        environment = os.environ | {"all_proxy": f"socks://{inbox.host}"}
        with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, env=environment) as run:
            said = run.communicate(timeout=240)[1]
    assert (run.returncode, said.count("Prefect"), said.count("Traceback")) == (0, 1, 0), said
    assert kesou.open(tmp_path).search("公差").total == 1
    (notice,) = inbox.messages
    assert failing.site in notice
    assert well.site not in notice


@pytest.mark.parametrize(
    ("headers", "status"),
    [({}, 200), ({"Origin": "http://evil.example"}, 403), ({"Origin": "null"}, 403), ({"Host": "evil.example"}, 403)],
)
def test_our_server_accepts_no_foreign_origin(prefect_server, headers, status):
    client = http.client.HTTPConnection(prefect_server.api_url.split("/")[2])
    client.request("GET", "/api/admin/settings", headers=headers)
    response = client.getresponse()
    assert response.status == status
    if status == 200:
        assert json.load(response)["server"]["analytics_enabled"] is False


def test_a_server_that_is_not_there_is_named(tmp_path):
    from prefect.settings import PREFECT_API_URL, temporary_settings

    from kesou.sockets import listen

    store(tmp_path, lessons(1))
    with listen("127.0.0.1", 0) as taken:
        url = f"http://127.0.0.1:{taken.getsockname()[1]}/api"
    with temporary_settings({PREFECT_API_URL: url}), pytest.raises(KesouError, match="No Prefect server answers"):
        kesou.build(tmp_path)
