"""The staff list, as the school office keeps it in Excel."""

from pathlib import Path

from kesou.access.accounts import User, plain_name
from kesou.messages import Message
from kesou.storage.errors import KesouError
from kesou.user_files import read_table

_REQUIRED = {"name": ("姓名", "教师姓名", "教职工姓名", "职工姓名", "教师", "名字")}
# A list may have several of these columns, and a teacher is in the groups of them all.
_GROUPS = ("组", "组别", "分组", "教研组", "学科组", "备课组", "年级组", "部门", "group", "groups")
_OPTIONAL = {
    "account": ("账号", "帐号", "用户名", "登录名", "工号", "职工号", "教工号", "user", "username"),
    **dict.fromkeys(_GROUPS, ()),
    "admin": ("管理员", "是否管理员"),
}
_YES, _NO = ("是", "y", "yes", "true", "1", "√", "✓", "管理员"), ("", "否", "n", "no", "false", "0", "×", "-")


def read_staff(file: Path) -> list[User]:
    """One signs in with her 账号, or with her name if there is none."""
    staff: dict[str, tuple[int, User]] = {}
    for number, row in read_table(file, _REQUIRED, _OPTIONAL):
        if not (name := plain_name(row["account"] or row["name"])):
            raise KesouError(Message("{0}, line {1}: the name is empty. Fill it in or remove the row.", file, number))
        if (admin := row["admin"].lower()) not in (*_YES, *_NO):
            raise KesouError(
                Message("{0}, line {1}: under 管理员 write 是 or nothing, and not {2}.", file, number, row["admin"])
            )
        if name.lower() in staff:
            raise KesouError(
                Message(
                    "{0}, lines {1} and {2}: {3} is there twice. Give each person one row, with all her groups, and "
                    "namesakes a 账号 each.",
                    file,
                    staff[name.lower()][0],
                    number,
                    name,
                )
            )
        staff[name.lower()] = number, User(name, row["name"], tuple(row[column] for column in _GROUPS), admin in _YES)
    if not staff:
        raise KesouError(Message("{0} lists nobody. Give it a row for each teacher, under the header 姓名.", file))
    return [user for _, user in staff.values()]
