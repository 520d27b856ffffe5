"""Telling someone that a run failed."""

from typing import Any

from prefect import Flow
from prefect.client.schemas.objects import FlowRun, State

from kesou.storage.workspace import Workspace


async def notify_failure(flow: Flow[..., Any], run: FlowRun, state: State[Any]) -> None:
    settings = Workspace.open(run.parameters["workspace"], run.parameters.get("settings") or ()).settings
    if settings.schedule.notify:
        from prefect.blocks.core import Block

        block: Any = await Block.aload(settings.schedule.notify)
        await block.notify(state.message or "", subject=f"{flow.name} failed: {run.name}")
