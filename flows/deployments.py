"""A workspace's deployments: the nightly run, a rebuild and housekeeping."""

import re
from zoneinfo import available_timezones

from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron, Schedule
from prefect.types.entrypoint import EntrypointType

from kesou.flows import pipeline
from kesou.flows.artifacts import workspace_tag
from kesou.flows.notify import recordable
from kesou.messages import Message
from kesou.storage.errors import KesouError
from kesou.storage.workspace import Workspace


def deployments_of(workspace: Workspace) -> dict[str, RunnerDeployment]:
    """By the flow's name."""
    options, label = workspace.settings.schedule, re.sub(r"[/%&<>]", "-", workspace.root.name)
    jobs = {
        "run": ("nightly", _cron("cron", options.cron, options.timezone)),
        "build": ("rebuild", None),
        "housekeep": ("housekeeping", _cron("housekeeping_cron", options.housekeeping_cron, options.timezone)),
    }
    parameters = {"workspace": str(workspace.root), "settings": recordable(workspace.overrides)}
    shared = {"parameters": parameters, "entrypoint_type": EntrypointType.MODULE_PATH}
    return {
        name: getattr(pipeline, name)
        .to_deployment(f"{label} {job} {workspace_tag(workspace)}", schedule=schedule, **shared)
        # Set outright, since 0.1.0 left its deployments paused and limited.
        .model_copy(update={"paused": False, "concurrency_limit": None, "concurrency_options": None})
        for name, (job, schedule) in jobs.items()
    }


def _cron(setting: str, expression: str, timezone: str) -> Schedule:
    if timezone not in available_timezones():
        raise KesouError(
            Message("schedule.timezone: there is no time zone {0}. Write it like Asia/Shanghai.", timezone)
        )
    # Spring and Quartz put seconds first. Prefect would take the first field for minutes and the last for seconds.
    if len(fields := expression.replace("?", "*").split()) > 5:
        raise KesouError(
            Message(
                "schedule.{0} has {1} fields, and takes five: minute, hour, day, month and weekday. Without the "
                'seconds it is "{2}".',
                setting,
                len(fields),
                " ".join(fields[1:6]),
            )
        )
    try:
        return Cron(expression, timezone=timezone)
    except ValueError:
        raise KesouError(
            Message('schedule.{0} is no cron expression. "0 2 * * *" is 2:00 every night.', setting)
        ) from None
