"""Why a site fails or a file is unread, in Chinese. The original messages may hold addresses, so none is shown."""

import re
from typing import NamedTuple

from kesou.storage.reasons import Reason
from kesou.storage.wordings import advice, worded


class Cause(NamedTuple):
    what: str
    advice: str


_SAVE_AGAIN = "重新保存或下载后再导入"

# By a pattern of the message; the first that matches counts.
_FILE_CAUSES = {
    "encrypted": Cause("设有密码", "去掉密码后再导入"),
    "corrupt|nonsense": Cause("文件损坏或是乱码", _SAVE_AGAIN),
    "Word 95": Cause("格式太旧", "另存为 docx"),
    "not a type": Cause("不支持这种格式", "另存为 Word 或 PDF"),
    "volumes|packed by|archives deep": Cause("压缩包无法解开", "解压后再导入"),
    "seconds": Cause("读取超时", "下次运行会再试"),
    "large|more than": Cause("文件太大", "拆分后再导入"),
    "OCR": Cause("扫描件，文字尚未识别", "以后的运行会继续识别"),
    "no text": Cause("没有可读的文字", "目前只能按标题搜到"),
    "": Cause("无法读取", _SAVE_AGAIN),
}


def site_cause(code: str) -> Cause:
    known = code if advice(code) else Reason.REQUEST_FAILED
    return Cause(worded(known, "zh"), advice(known, "zh"))


def file_cause(reason: str | None, unread: int | None) -> Cause:
    if not reason and unread:
        return Cause(f"有 {unread:,} 处公式、插图或页面未读出", "其余内容可以搜到")
    return _first_match(_FILE_CAUSES, reason or "")


def _first_match(causes: dict[str, Cause], message: str) -> Cause:
    return next(cause for pattern, cause in causes.items() if re.search(pattern, message))
