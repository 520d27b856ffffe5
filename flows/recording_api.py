"""The part of Prefect's API that one run reports to. It starts in two thirds of the time that the whole takes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import prefect
import prefect.server.api.server  # or the run waits for that at its first change of state
import sqlalchemy
from fastapi import FastAPI, Response
from prefect.server.api import artifacts, block_documents, block_types, events, flow_runs, flows, logs, task_runs
from prefect.server.database import provide_database_interface
from prefect.server.events.services.event_persister import EventPersister
from prefect.server.exceptions import ObjectNotFoundError
from prefect.server.services.task_run_recorder import TaskRunRecorder
from prefect.settings import get_current_settings


def recording_api() -> FastAPI:
    api = FastAPI(lifespan=_lifespan, openapi_url=None)
    api.add_exception_handler(ObjectNotFoundError, lambda *_: Response(status_code=404))
    for module in (flows, flow_runs, task_runs, events, logs, artifacts, block_documents, block_types):
        api.include_router(module.router, prefix="/api")
    api.add_api_route("/api/admin/version", lambda: prefect.__version__)
    return api


@asynccontextmanager
async def _lifespan(_: FastAPI) -> AsyncIterator[None]:
    await _migrate()
    services = TaskRunRecorder(), EventPersister()  # type: ignore[no-untyped-call]
    running = [asyncio.create_task(service.start()) for service in services]
    await asyncio.gather(services[0].started_event.wait(), services[1].started_event.wait())
    yield
    for task in running:
        task.cancel()


async def _migrate() -> None:
    """Alembic needs a third of a second to find that it has nothing to do, so a file notes what it last did."""
    database, note = provide_database_interface(), get_current_settings().home / "kesou-migrated"

    async def state() -> str:
        async with database.session_context() as session:
            revision = await session.scalar(sqlalchemy.text("SELECT version_num FROM alembic_version"))
        return f"{prefect.__version__} {revision}"

    with suppress(OSError, sqlalchemy.exc.DBAPIError):
        if note.read_text("ascii", "replace") == await state():
            return
    await database.create_db()
    note.write_text(await state(), "ascii")
