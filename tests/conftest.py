import gc
import os
import signal
import tempfile

import pytest
from filelock import FileLock

# Set before Prefect is imported: the tests report to no one and keep out of the user's own Prefect home.
_home = tempfile.TemporaryDirectory(prefix="kesou-prefect-", ignore_cleanup_errors=True)
os.environ.pop("PREFECT_API_URL", None)
os.environ.update(PREFECT_HOME=_home.name, DO_NOT_TRACK="1", PREFECT_SERVER_ANALYTICS_ENABLED="false")
os.environ["LANGUAGE"] = "en"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does
# The tests start hundreds of processes, and each would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# A shell's background job ignores Ctrl-C, and the commands that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="module", autouse=True)
def short_collections():
    """A worker's imports and caches come to millions of objects, which each full collection would walk again."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def prefect_server():
    """A real Prefect server with its UI, shared by the tests that run flows."""
    from kesou.flows.server import LocalServer
    from kesou.sockets import reach_directly

    server = LocalServer(full=True)
    reach_directly(server.api_url)
    yield server
    server.stop()


@pytest.fixture
def prefect(prefect_server, monkeypatch):
    """Flows report to the shared server, whether they run in this process or in a child."""
    from prefect import get_client
    from prefect.settings import PREFECT_API_URL, temporary_settings

    monkeypatch.setenv("PREFECT_API_URL", prefect_server.api_url)
    with temporary_settings({PREFECT_API_URL: prefect_server.api_url}), get_client(sync_client=True) as client:
        yield client


def made_once(tmp_path_factory, name, make):
    """A folder that the first of xdist's workers to need it makes for all."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with FileLock(folder.with_suffix(".lock")):
        if not (mark := folder.with_suffix(".made")).exists():
            make(folder)
            mark.touch()
    return folder


@pytest.fixture(scope="session")
def demo(request, tmp_path_factory):
    """The demo's workspace, built by the real command. Copy it before changing it."""
    from support.commands import kesou

    def make(root):
        server = request.getfixturevalue("prefect_server")
        kesou("demo", "--no-serve", "-w", root, env={"PREFECT_API_URL": server.api_url})

    return made_once(tmp_path_factory, "我的 课件库 [1]", make)


@pytest.fixture(scope="session")
def department(tmp_path_factory):
    """A small library with gaps, failures and a query log. Copy it before changing it."""
    from support.department import make_department

    return made_once(tmp_path_factory, "department", lambda folder: make_department(folder / "数学库")) / "数学库"


@pytest.fixture
def inbox():
    from support.inbox import open_inbox

    with open_inbox() as inbox:
        yield inbox
