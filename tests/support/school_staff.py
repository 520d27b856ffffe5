"""Accounts for a teacher, a member of a group and an administrator."""

from kesou.access.accounts import User, add_user
from kesou.access.sessions import issue_token

PASSWORD = "三角函数 sin-cos 2027"
STAFF = {
    "teacher": User("teacher", "", ("语文组",)),
    "member": User("member", "", ("物理组",)),
    "admin": User("admin", is_admin=True),
}


def add_staff(workspace):
    """Returns each one's headers, and a visitor's."""
    for user in STAFF.values():
        add_user(workspace, user, PASSWORD)
    return {"visitor": {}} | {name: {"authorization": f"Bearer {issue_token(workspace, name)}"} for name in STAFF}
