"""Each reason in English and Chinese, with what to do about it. No logic reads these."""

from typing import Literal, NamedTuple

from kesou.storage.reasons import SEPARATOR, Reason, code_of, code_sql
from kesou.storage.sql import literal

Language = Literal["en", "zh"]
MAX_PARAMETERS = 4


class Wording(NamedTuple):
    """Templates for `str.format` and DuckDB's `format`. Reports are passed around, so the Chinese name no address."""

    en: str
    zh: str
    advice: tuple[str, str] = ("", "")


_SAVE_AGAIN = "Save or download it again.", "重新保存或下载"
_CONVERT = "Save it as Word or PDF.", "另存为 Word 或 PDF"
_SPLIT = "Split it into smaller files.", "拆分成较小的文件"
_UNPACK = "Unpack it into the folder.", "解压到文件夹里"
_WAIT = "The next run tries again.", "下次运行会再试"
_ALLOW = "If the screen is wrong, `kesou allow PATH` releases it.", "若是误判，请管理员运行 kesou allow 放行"
_MOUNT = (
    "Mount it. If they were deleted on purpose, run `kesou import --prune` on the imported folder.",
    "检查共享盘是否已挂载；若确已删除，请管理员运行 kesou import --prune",
)

WORDINGS: dict[str, Wording] = {
    Reason.CORRUPT: Wording("corrupt", "文件损坏", _SAVE_AGAIN),
    Reason.ENCRYPTED: Wording("encrypted", "设有密码", ("Save it without its password.", "去掉密码后保存")),
    Reason.UNKNOWN_TYPE: Wording("not a type of file that is read", "不支持这种格式", _CONVERT),
    Reason.OLD_FORMAT: Wording("saved by Word 95 or earlier", "格式太旧", _CONVERT),
    Reason.TOO_LARGE: Wording("larger than {0} MB", "超过 {0} MB", _SPLIT),
    Reason.TOO_LARGE_UNPACKED: Wording("larger than {0} MB when unpacked", "展开后超过 {0} MB", _SPLIT),
    Reason.TOO_DEEP: Wording("too deeply nested", "嵌套层数太多", _SPLIT),
    Reason.TOO_MANY_PAGES: Wording("has more than {0} pages", "超过 {0} 页", _SPLIT),
    Reason.TOO_MANY_PIXELS: Wording(
        "has more than {0} million pixels", "图片超过 {0} 百万像素", ("Save it smaller.", "缩小后保存")
    ),
    Reason.ENDLESS_MACRO: Wording("has a macro that never ends", "有无法展开的宏", _CONVERT),
    Reason.MOJIBAKE: Wording("its text is nonsense in every charset", "全是乱码", _SAVE_AGAIN),
    Reason.TIMED_OUT: Wording("took more than {0} seconds to read", "读取超时", _WAIT),
    Reason.READER_CRASHED: Wording("crashed its reader, or needs more than {0} MB of memory", "无法读取", _SAVE_AGAIN),
    Reason.READER_FAILED: Wording("could not be read ({0})", "无法读取", _SAVE_AGAIN),
    Reason.NO_TEXT: Wording("has no text", "没有可读的文字", ("It is found by its name.", "目前只能按标题搜到")),
    Reason.BLANK: Wording("has neither title nor text", "没有标题和文字", ("Name it by its content.", "按内容命名")),
    Reason.AWAITS_OCR: Wording(
        "is only pictures, which OCR has not read",
        "扫描件，文字尚未识别",
        ("The next runs read it.", "以后的运行会继续识别"),
    ),
    Reason.UNREADABLE_PICTURE: Wording("has a picture that cannot be read", "图片无法识别", _SAVE_AGAIN),
    Reason.ICON: Wording("a picture too small to hold text", "图片太小", ("Save a larger one.", "换成较大的图片")),
    Reason.PARTLY_READ: Wording(
        "has {0} formulas, figures or pages that were not read",
        "有 {0} 处公式、插图或页面未读出",
        ("The rest is searchable.", "其余内容可以搜到"),
    ),
    Reason.UNKNOWN_COMPRESSION: Wording(
        "packed by a method that is not read, such as Deflate64", "压缩包无法解开", _UNPACK
    ),
    Reason.MULTI_VOLUME: Wording("split over several volumes", "分卷压缩包", _UNPACK),
    Reason.ARCHIVED_LINK: Wording("only a link to another file", "只是指向别的文件的链接", _UNPACK),
    Reason.TOO_MANY_FILES: Wording("holds more than {0} files", "内含超过 {0} 个文件", _UNPACK),
    Reason.NOT_IN_ARCHIVE: Wording("not in its archive", "不在压缩包里"),
    Reason.SOFT_404: Wording("says that there is no such page", "页面不存在"),
    Reason.FORWARDS: Wording("forwards to {0}", "跳转到别的网址"),
    Reason.NOINDEX: Wording("the site marks it noindex", "网站要求不要收录"),
    Reason.TAG_PAGE: Wording("is a tag or archive page", "标签或归档页"),
    Reason.LIST_CONTINUED: Wording("holds the later entries of a list", "列表的后续页"),
    Reason.FRAMESET: Wording("only holds frames", "只有框架"),
    Reason.CALENDAR: Wording("is a calendar", "日历页"),
    Reason.LIST_PAGE: Wording("mostly lists other pages", "列表页"),
    Reason.STUB: Wording("has a title and no content", "只有标题，没有内容"),
    Reason.OFF_TOPIC: Wording("relevance {0} is under the threshold {1}", "与主题无关"),
    Reason.COPY: Wording("a copy of {0}", "与另一份资料重复"),
    Reason.LATER_PAGE: Wording("is a later page of {0}, which holds its text", "已并入文章的第一页"),
    Reason.VIEWER: Wording("only shows the file {0}", "只是文件的预览页"),
    Reason.LIST_OF_PEOPLE: Wording("lists people with their personal data", "含有个人信息，未收录", _ALLOW),
    Reason.ID_IN_ADDRESS: Wording(
        "its address holds an ID number", "名称含有身份证号，未收录", ("Rename it.", "去掉名称里的身份证号")
    ),
    Reason.MASKED: Wording(
        "holds personal data, so it is searchable but not handed out", "含有个人信息，可以搜到，不提供下载", _ALLOW
    ),
    Reason.DENIED: Wording(
        "matches a rule of `kesou deny` or crawl.deny",
        "已下架",
        ("`kesou deny --undo PATH` puts it back.", "若要恢复，请管理员运行 kesou deny --undo"),
    ),
    Reason.EMPTY_FILE: Wording("is empty", "文件是空的", _SAVE_AGAIN),
    Reason.HALF_WRITTEN: Wording(
        "is half written or damaged, so its last good version stays", "尚未写完或已损坏，暂用上一版", _SAVE_AGAIN
    ),
    Reason.FORBIDDEN: Wording(
        "Kesou's user has no permission to read it",
        "没有读取权限",
        ("Grant it, if the file belongs in the library.", "若要收录，请给课搜的账户读取权限"),
    ),
    Reason.IO_ERROR: Wording("cannot be read today ({0}), so any stored version stays", "暂时无法读取", _WAIT),
    Reason.OUTSIDE_LINK: Wording(
        "a link to something outside the folder",
        "指向文件夹之外的链接",
        ("Import what it leads to.", "直接导入它指向的文件"),
    ),
    Reason.SYSTEM_FILE: Wording(
        "hidden, or a recycle bin or snapshot",
        "隐藏文件、回收站或快照",
        ("Move out of it what belongs in the library.", "需要收录的资料请移出或改名"),
    ),
    Reason.NO_PAGES: Wording("a table or web archive with no pages to import: {0}", "表格或网页存档有误", _CONVERT),
    Reason.DELETED: Wording("deleted from its folder", "已删除"),
    Reason.MOVED: Wording("moved to {0}", "已改名或移动"),
    Reason.FOLDER_AWAY: Wording(
        "is empty or missing, as when a drive is not mounted, so its files stay in the library",
        "文件夹是空的或无法访问，已收录的资料暂时保留",
        _MOUNT,
    ),
    Reason.FOLDER_SHRANK: Wording(
        "has lost {0} of its {1} files, as when a drive is not mounted, so they stay in the library",
        "{1} 个文件中有 {0} 个不见了，已收录的资料暂时保留",
        _MOUNT,
    ),
}


def worded(reason: str, language: Language = "en") -> str:
    """What has no code is given as it is: a system's own message, or one that an earlier format stored."""
    if not (wording := WORDINGS.get(code_of(reason))):
        return reason if language == "en" else "无法读取"
    return str(getattr(wording, language)).format(*reason.split(SEPARATOR)[1:])


def advice(reason: str, language: Language = "en") -> str:
    wording = WORDINGS.get(code_of(reason))
    return wording.advice[language == "zh"] if wording else ""


def worded_macro() -> str:
    """`worded` in SQL, as `_worded(reason)`."""
    templates = " ".join(f"WHEN '{code}' THEN {literal(wording.en)}" for code, wording in WORDINGS.items())
    parameters = ", ".join(f"split_part(reason, chr({ord(SEPARATOR)}), {n + 2})" for n in range(MAX_PARAMETERS))
    words = f"format(CASE {code_sql('reason')} {templates} END, {parameters})"
    return f"CREATE OR REPLACE MACRO _worded(reason) AS coalesce({words}, reason)"
