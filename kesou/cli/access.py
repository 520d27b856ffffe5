"""Commands for accounts, and for the rights of folders."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kesou.cli.options import HERE, Folder, Overrides, open_workspace
from kesou.cli.output import headings, print_line, print_table, printable
from kesou.messages import Message, inform, joined
from kesou.storage.errors import KesouError

app = typer.Typer()
user = typer.Typer(help="Manage the accounts of the search page.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(user, name="user")

SHOWN_PAGES = 10

Name = Annotated[str, typer.Argument(help="The name with which she signs in.")]
Groups = Annotated[list[str] | None, typer.Option("--group", help="A group, such as 物理组. Give it again for more.")]
FromInput = Annotated[
    bool, typer.Option("--password-stdin", help="Read the password, and do not print a first one that must be changed.")
]


@user.command()
def add(
    name: Name,
    groups: Groups = None,
    admin: Annotated[bool, typer.Option("--admin", help="She sees everything, and has the page /admin.")] = False,
    from_input: FromInput = False,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Add an account. From the first one on, the search page asks everyone to sign in."""
    from kesou.access.accounts import User, add_user

    workspace = open_workspace(folder, overrides)
    _tell(add_user(workspace, User(name, "", tuple(groups or ()), admin), _password(from_input)))


@user.command("list")
def list_users(folder: Folder = HERE, overrides: Overrides = None) -> None:
    """List the accounts."""
    from kesou.access.accounts import users

    rows = []
    for each in users(open_workspace(folder, overrides)):
        states = {
            Message("admin"): each.is_admin,
            Message("disabled"): each.is_disabled,
            Message("first password"): each.must_change,
        }
        rows.append(
            (
                each.name,
                each.full_name,
                " ".join(each.groups),
                joined(state for state, holds in states.items() if holds),
            )
        )
    print_table(headings("account", "name", "groups", ""), rows)


@user.command()
def change(
    name: Name,
    groups: Groups = None,
    admin: Annotated[bool | None, typer.Option("--admin/--no-admin", show_default=False)] = None,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Replace an account's groups, or make it an administrator's or no longer. --group "" leaves none."""
    from kesou.access.accounts import change_user

    changes = {"groups": groups and tuple(groups), "is_admin": admin}
    if not (changes := {field: value for field, value in changes.items() if value is not None}):
        raise KesouError(Message("Say what to change: --group, --admin or --no-admin."))
    change_user(open_workspace(folder, overrides), name, None, **changes)


@user.command()
def disable(
    name: Name,
    undo: Annotated[bool, typer.Option("--undo", help="Let her sign in again.")] = False,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Shut an account out at once. Its worksheets stay."""
    from kesou.access.accounts import change_user

    change_user(open_workspace(folder, overrides), name, is_disabled=not undo)


@user.command()
def reset(name: Name, from_input: FromInput = False, folder: Folder = HERE, overrides: Overrides = None) -> None:
    """Give an account a new password, and end its sessions and tokens."""
    from kesou.access.accounts import reset_password

    _tell(reset_password(open_workspace(folder, overrides), name, _password(from_input)))


@user.command()
def revoke(name: Name, folder: Folder = HERE, overrides: Overrides = None) -> None:
    """End an account's sessions and tokens."""
    from kesou.access.sessions import sign_out_everywhere

    sign_out_everywhere(open_workspace(folder, overrides), name)


@user.command()
def token(name: Name, folder: Folder = HERE, overrides: Overrides = None) -> None:
    """Print a new token, with which a program has this account's rights."""
    from kesou.access.sessions import issue_token

    print(issue_token(open_workspace(folder, overrides), name))


@user.command("import")
def import_staff(
    file: Annotated[Path, typer.Argument(help="Excel or CSV, with the column 姓名, and perhaps 账号, 组 and 管理员.")],
    passwords: Annotated[
        Path | None, typer.Option(help="Write the first passwords to this .xlsx file.", show_default="print them")
    ] = None,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Add the staff list, with first passwords that must be changed. Those with an account get the groups listed."""
    from contextlib import nullcontext

    from kesou.access.accounts import FIRST_PASSWORD_DAYS, add_staff
    from kesou.exporting import replacing
    from kesou.inputs.staff import read_staff
    from kesou.xlsx import write_workbook

    workspace, staff = open_workspace(folder, overrides), read_staff(file)
    if passwords and (passwords.exists() or passwords.suffix.lower() != ".xlsx"):
        raise KesouError(Message("Name a new .xlsx file for the passwords, and not {0}.", passwords))
    header, names = ("账号", "姓名", "初始密码"), {each.name: each.full_name for each in staff}
    # The file is opened first, so that no account is made whose password cannot be written down.
    with replacing(passwords) if passwords else nullcontext() as stream:
        rows = [(name, names[name], password) for name, password in add_staff(workspace, staff).items()]
        if stream:
            Path(stream.name).chmod(0o600)
            write_workbook(stream, header, rows)
        elif rows:
            print_table(header, rows)
    inform(Message("Added {0:,} of {1:,}. First passwords last {2} days.", len(rows), len(staff), FIRST_PASSWORD_DAYS))


@app.command()
def restrict(
    patterns: Annotated[list[str] | None, typer.Argument(help="As for `kesou deny`.", show_default=False)] = None,
    groups: Groups = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="The rule's last day, such as 2027-06-09.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Lift the rule, or release what is named 保密.")] = False,
    ahead: Annotated[bool, typer.Option("--ahead", help="Succeed even if a pattern matches nothing yet.")] = False,
    list_only: Annotated[bool, typer.Option("--list", help="List the rules and what is restricted.")] = False,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Keep files for some groups and the administrators, at once. With no group, for administrators alone."""
    from kesou import restricting
    from kesou.access.accounts import group_names, users
    from kesou.access.visibility import today
    from kesou.storage.reasons import Reason
    from kesou.storage.url_patterns import readable
    from kesou.storage.wordings import worded
    from kesou.withdrawing import open_even_if_broken

    workspace = open_even_if_broken(folder, overrides or ())
    if list_only:
        rules, pages = restricting.rights(workspace)
        rows = ((r.pattern, " ".join(r.groups), r.until, "" if r.origin == r.pattern else r.origin) for r in rules)
        print_table(headings("pattern", "groups", "until", "moved from"), rows)
        print_table(
            headings("restricted", "for"),
            ((readable(url), _audience(pages[url])) for url in sorted(pages)),
            Message("Today"),
        )
    elif not patterns:
        raise KesouError(
            Message("Name what to restrict, as in `kesou restrict 共享/期中 --group 物理组`, or give --list.")
        )
    elif undo:
        restricting.unrestrict(workspace, patterns)
        inform(Message("Lifted. `kesou restrict --list` shows what other rules still cover."))
    else:
        day = restricting.last_day(until)
        urls, _ = coverage = restricting.restrict(workspace, patterns, groups or (), day)
        for url in urls[:SHOWN_PAGES]:
            print_line(readable(url))
        if unknown := set(group_names(groups or ())).difference(*(each.groups for each in users(workspace))):
            inform(printable(Message("Nobody is in {0} yet.", ", ".join(sorted(unknown)))))
        if not ahead:
            coverage.insist()
        done = (
            worded(Reason.PAST_DAY.of(day))
            if day and day < today(workspace)
            else Message("Pages restricted: {0:,}", len(urls))
        )
        inform(Message("{0}. `kesou restrict --undo` lifts a rule.", done))


def _audience(required: set[frozenset[str]]) -> str:
    if not all(required):
        return Message("administrators")
    return joined(sorted(joined(sorted(groups), " or ") for groups in required), " and ")


def _password(from_input: bool) -> str | None:
    if not from_input:
        return None
    from getpass import getpass

    return getpass() if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")


def _tell(first_password: str | None) -> None:
    from kesou.access.accounts import FIRST_PASSWORD_DAYS

    if first_password:
        inform(Message("This first password must be changed within {0} days:", FIRST_PASSWORD_DAYS))
        print(first_password)
