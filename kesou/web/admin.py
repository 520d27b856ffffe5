"""The administrator's page. Each form calls what its command calls. The gate lets only administrators in."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Form, HTTPException, Request
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from kesou import releasing, restricting, withdrawing
from kesou.access import accounts, sessions
from kesou.access.audit import Event, log
from kesou.access.visibility import today
from kesou.drive_status import folders, left_out
from kesou.inputs.amendments import close_report, open_reports
from kesou.library import Library
from kesou.report.causes import cause
from kesou.report.page import report_html
from kesou.search.results import StoredPage, StoredPassage
from kesou.storage.deny import all_rules
from kesou.storage.errors import KesouError
from kesou.storage.mirrors import imported_folders
from kesou.storage.reasons import Reason, code_of
from kesou.storage.url_patterns import bare, readable
from kesou.storage.views import Views
from kesou.storage.wordings import Refusal, worded
from kesou.storage.workspace import Workspace
from kesou.web.rendering import render
from kesou.web.service import service_of

_RELEASABLE = (Reason.LIST_OF_PEOPLE, Reason.MASKED)
_LAST_RUN = "FROM runs WHERE run = (SELECT max(run) FROM runs WHERE stage != 'housekeeping') ORDER BY started_at"
# The report is one file with its style sheet inside, and runs no script.
REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"

router = APIRouter(prefix="/admin", include_in_schema=False)


class Asked(BaseModel):
    name: str = ""
    groups: str = ""
    is_admin: bool = False
    pattern: str = ""
    until: str = ""
    number: int = Field(0, ge=0, lt=2**63)


# From the workspace, the form and the administrator's name, to what she is told.
Action = Callable[[Workspace, Asked, str | None], str]


@router.get("")
def page(request: Request) -> HTMLResponse:
    return _page(request)


@router.get("/report")
def report(request: Request) -> HTMLResponse:
    service = service_of(request)
    snapshot = service.library().engine.snapshot.id
    library = Library(service.workspace.root, snapshot, service.workspace.overrides)
    return HTMLResponse(report_html(library.overview()), headers={"content-security-policy": REPORT_POLICY})


@router.post("/{action}")
def act(request: Request, action: str, asked: Annotated[Asked, Form()]) -> HTMLResponse:
    if action not in _ACTIONS:
        raise HTTPException(404)
    service = service_of(request)
    try:
        return _page(request, _ACTIONS[action](service.workspace, asked, service.viewer.name))
    except KesouError as error:
        return _page(request, error.in_chinese() if isinstance(error, Refusal) else f"未能完成：{error}", 422)


def _add_user(workspace: Workspace, asked: Asked, by: str | None) -> str:
    user = accounts.User(asked.name, "", (asked.groups,), asked.is_admin)
    return _first_password(asked.name, accounts.add_user(workspace, user, by=by))


def _reset(workspace: Workspace, asked: Asked, by: str | None) -> str:
    return _first_password(asked.name, accounts.reset_password(workspace, asked.name, by=by))


def _first_password(name: str, password: str | None) -> str:
    return f"{name} 的初始密码是 {password} ，只显示这一次。须在 {accounts.FIRST_PASSWORD_DAYS} 天内登录并修改。"


def _change_user(workspace: Workspace, asked: Asked, by: str | None) -> str:
    accounts.change_user(workspace, asked.name, by, groups=(asked.groups,), is_admin=asked.is_admin)
    return f"已保存 {asked.name}。"


def _switch(is_disabled: bool) -> Action:
    def switch(workspace: Workspace, asked: Asked, by: str | None) -> str:
        accounts.change_user(workspace, asked.name, by, is_disabled=is_disabled)
        return f"已{'停用' if is_disabled else '启用'} {asked.name}。"

    return switch


def _revoke(workspace: Workspace, asked: Asked, by: str | None) -> str:
    sessions.sign_out_everywhere(workspace, asked.name, by)
    return f"{asked.name} 的登录和令牌已全部失效。"


def _restrict(workspace: Workspace, asked: Asked, by: str | None) -> str:
    day = restricting.last_day(asked.until)
    (coverage := restricting.restrict(workspace, [asked.pattern], [asked.groups], day, by)).insist()
    is_past = day and day < today(workspace)
    return worded(Reason.PAST_DAY.of(day), "zh") if is_past else f"已限制 {len(coverage.urls):,} 份资料，立即生效。"


def _unrestrict(workspace: Workspace, asked: Asked, by: str | None) -> str:
    restricting.unrestrict(workspace, [asked.pattern], by)
    return "已解除限制。"


def _deny(workspace: Workspace, asked: Asked, by: str | None) -> str:
    coverage = withdrawing.deny(workspace, [asked.pattern])
    log(workspace, by, Event.DENY, asked.pattern)
    coverage.insist()
    copies = "、".join(map(_shown(workspace), withdrawing.copies_left(workspace, coverage.urls)))
    return f"已下架 {len(coverage.urls):,} 份资料，立即生效。" + (f"这些副本仍可搜到：{copies}" if copies else "")


def _undo_deny(workspace: Workspace, asked: Asked, by: str | None) -> str:
    withdrawing.undo_deny(workspace, [asked.pattern])
    log(workspace, by, Event.UNDO_DENY, asked.pattern)
    return "已撤销。下架后经过构建的资料，在下次构建后恢复。"


def _allow(workspace: Workspace, asked: Asked, by: str | None) -> str:
    releasing.allow(workspace, [asked.pattern])
    log(workspace, by, Event.ALLOW, readable(asked.pattern))
    return "已放行，下次构建后生效。文件再有改动，会重新筛查。"


def _close_report(workspace: Workspace, asked: Asked, _by: str | None) -> str:
    close_report(workspace, asked.number)
    return "已标为处理完毕。"


_ACTIONS: dict[str, Action] = {
    "add-user": _add_user,
    "change-user": _change_user,
    "disable": _switch(is_disabled=True),
    "enable": _switch(is_disabled=False),
    "reset": _reset,
    "revoke": _revoke,
    "restrict": _restrict,
    "unrestrict": _unrestrict,
    "deny": _deny,
    "undo-deny": _undo_deny,
    "allow": _allow,
    "close-report": _close_report,
}


def _page(request: Request, message: str = "", status: int = 200) -> HTMLResponse:
    workspace = service_of(request).workspace
    zone, rights = ZoneInfo(workspace.settings.schedule.timezone), restricting.rights(workspace)

    def moment(time: datetime) -> str:
        return f"{time.astimezone(zone):%Y-%m-%d %H:%M}"

    with Views(workspace) as views:
        state = _last_night(views)
        withheld = [file for file in left_out(views) if code_of(file.reason) in _RELEASABLE]
    response = render(
        request,
        "admin.html",
        status,
        message=message,
        users=accounts.users(workspace),
        rules=rights.rules,
        secret=sorted(url for url, required in rights.pages.items() if not all(required)),
        reports=[
            (each, datetime.fromtimestamp(each.at, zone), _reported(request, each.passage))
            for each in open_reports(workspace)
        ],
        takedowns=all_rules(workspace),
        withheld=[(file.url, cause(file.reason).what) for file in withheld],
        released={url for release in releasing.releases(workspace) for url in release.urls},
        shown=_shown(workspace),
        moment=moment,
        cause=cause,
        **state,
    )
    response.headers["cache-control"] = "no-store"  # it may hold a first password
    return response


def _reported(request: Request, passage_id: str) -> tuple[StoredPage, StoredPassage] | None:
    with suppress(HTTPException):
        return service_of(request).library().passage(passage_id)
    return None


def _last_night(views: Views) -> dict[str, Any]:
    manifest = views.snapshot.manifest() if views.snapshot else None
    return {
        "manifest": manifest,
        "stages": views.records(_LAST_RUN),
        "troubles": [trouble for folder in folders(views) for trouble in folder["troubles"].items()],
        "sites": views.records("SELECT site, problem_code FROM sites WHERE problem IS NOT NULL ORDER BY site"),
    }


def _shown(workspace: Workspace) -> Callable[[str], str]:
    """An address or pattern as the search page shows it."""
    roots = {readable(url): name for url, name in imported_folders(workspace).items()}

    def shown(pattern: str) -> str:
        text = bare(pattern)
        root = next(filter(text.startswith, roots), None)
        return f"{roots[root]}/{text.removeprefix(root)}" if root else text.removeprefix("file://")

    return shown
