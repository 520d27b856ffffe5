"""Each reason in English and Chinese, with what to do about it. No logic reads these."""

from typing import Literal, NamedTuple

from kesou.messages import Message
from kesou.storage.errors import KesouError
from kesou.storage.reasons import SEPARATOR, Reason, code_of, code_sql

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
# In advice on a site, SITE stands for its name.
_ASK_OWNER = "请对方放行，或直接索取文件"
_SEE_STATUS = "请管理员运行 kesou status，按提示处理"
_RETRY_SITE = (
    "Check that the site opens in a browser. Its stored pages stay, and the next run tries again.",
    "下次运行会再试",
)
_WAIT_LONGER = "Check that the site opens in a browser; if it is only slow, raise crawl.timeout.", "下次运行会再试"
_SLOW_DOWN = (
    'It asks for fewer requests: raise delay under [crawl.sites."SITE"] in kesou.toml.',
    "请管理员放慢对它的抓取",
)
_USE_HTTP = "Use its http:// address as the seed, or ask the school to turn on TLS 1.2.", _SEE_STATUS
_CHECK_PROXY = "Check http_proxy and https_proxy.", _SEE_STATUS
_ASK_FOR_PASS = (
    "Kesou does not answer these. Ask the site's owner to let the robot Kesou through, or for files to `kesou import`.",
    _ASK_OWNER,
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
    Reason.PERSON_IN_NAME: Wording(
        "its name holds a person's phone number", "名称含有个人的电话，未收录", ("Rename it.", "去掉名称里的电话")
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
    Reason.HTTP_REFUSED: Wording(
        "HTTP {0}",
        "网站拒绝访问，或需要登录",
        ("It refuses robots or needs a login: ask its owner for access, or for files to `kesou import`.", _ASK_OWNER),
    ),
    Reason.HTTP_RATE_LIMIT: Wording("HTTP {0}", "网站限制了访问频率", _SLOW_DOWN),
    Reason.HTTP_CLIENT_ERROR: Wording(
        "HTTP {0}", "网址不存在", ("Check the address in a browser, and mend it in seeds.txt.", "核对网址")
    ),
    Reason.HTTP_ERROR: Wording("HTTP {0}", "网站的服务器出错", _RETRY_SITE),
    Reason.CHALLENGE: Wording("a firewall's challenge (HTTP {0})", "被防火墙挡住", _ASK_FOR_PASS),
    Reason.CAPTCHA: Wording("a captcha (HTTP {0})", "被验证码挡住", _ASK_FOR_PASS),
    Reason.BAD_CERTIFICATE: Wording(
        "certificate not accepted: {0}",
        "安全证书有问题",
        (
            'If you trust the site, put verify_certificate = false under [crawl.sites."SITE"] in kesou.toml.',
            _SEE_STATUS,
        ),
    ),
    Reason.TLS_FAILED: Wording("TLS failed ({0})", "加密连接有问题", _USE_HTTP),
    Reason.OLD_TLS: Wording(
        "TLS failed: the site offers only TLS older than 1.2, or weak ciphers ({0})", "加密方式太旧", _USE_HTTP
    ),
    Reason.TLS_HANGUP: Wording(
        "TLS failed or the site hung up while connecting: it may offer only TLS older than 1.2",
        "加密连接有问题",
        _USE_HTTP,
    ),
    Reason.PROXY_REFUSED: Wording("the proxy answered HTTP {0}", "代理服务器拒绝连接", _CHECK_PROXY),
    Reason.PROXY_UNREACHABLE: Wording("cannot connect to the proxy", "连接不上代理服务器", _CHECK_PROXY),
    Reason.UNKNOWN_HOST: Wording(
        "host name not found",
        "找不到这个域名",
        ("Check the address, and this machine's network.", "核对网址；网站可能已停用"),
    ),
    Reason.CANNOT_CONNECT: Wording("cannot connect: {0}", "连接不上", _RETRY_SITE),
    Reason.CONNECT_TIMEOUT: Wording("timed out connecting, after {0} s", "网站长时间没有响应", _WAIT_LONGER),
    Reason.READ_TIMEOUT: Wording("timed out: silent for {0} s", "网站长时间没有响应", _WAIT_LONGER),
    Reason.DOWNLOAD_TIMEOUT: Wording("timed out after {0} s", "网站长时间没有响应", _WAIT_LONGER),
    Reason.DOWNLOAD_TOO_LARGE: Wording(
        "larger than {0} MB", "文件太大", ("Raise crawl.max_megabytes if you want such files.", _SEE_STATUS)
    ),
    Reason.BAD_COMPRESSION: Wording("undecodable compressed body", "网站的回应无法解压", _RETRY_SITE),
    Reason.CONNECTION_BROKE: Wording("the connection broke before the answer was complete", "连接中断", _RETRY_SITE),
    Reason.INVALID_HTTP: Wording("no valid HTTP answer ({0})", "网站的回应无效", _RETRY_SITE),
    Reason.REQUEST_FAILED: Wording("the request failed with {0}", "抓取失败", _RETRY_SITE),
    Reason.DROPPED: Wording("dropped by a middleware: {0}", "被自定义规则跳过"),
    Reason.REDIRECT_LOOP: Wording("a redirect loop", "网页反复跳转", _RETRY_SITE),
    Reason.TOO_MANY_REDIRECTS: Wording("over {0} redirects", "网页跳转次数太多", _RETRY_SITE),
    Reason.NOT_A_DOCUMENT: Wording("not a document that Kesou reads ({0})", "不是可以读取的文档"),
    Reason.PRIVATE_ADDRESS: Wording(
        "private address that no seed names",
        "未获准访问的内网地址",
        ("Name that host and port in seeds.txt, or set crawl.allow_private = true.", _SEE_STATUS),
    ),
    Reason.DISALLOWED: Wording(
        "disallowed by robots.txt",
        "网站不允许抓取（robots.txt）",
        ("Ask the site's owner to allow the robot Kesou in robots.txt.", _ASK_OWNER),
    ),
    Reason.OUT_OF_SCOPE: Wording(
        "outside the seeds' sites (crawl.scope)",
        "不在抓取范围内",
        ("Add that site to seeds.txt, or widen crawl.scope.", _SEE_STATUS),
    ),
    Reason.NOT_ALLOWED: Wording("matches nothing in crawl.allow", "不在抓取范围内"),
    Reason.MEDIA_FILE: Wording("an image, sound, video, archive or program", "图片、音视频或程序"),
    Reason.TOO_FAR: Wording("more than {0} links from a seed (crawl.max_depth)", "离起始网址太远"),
    Reason.PRUNED: Wording(
        "pruned: more than {0} off-topic pages in a row lead to it (crawl.tunnel)", "来路与主题无关"
    ),
    Reason.ENDLESS_ADDRESS: Wording("an address that grows without end", "无限增长的网址"),
    Reason.FAR_FUTURE: Wording("a calendar's far future", "日历上遥远的日期"),
    Reason.LINKED_FROM_SOFT_404: Wording('linked only from a "no such page" page', "只有不存在的页面链接到它"),
    Reason.LINKED_FROM_REPEAT: Wording("linked only from a page that many addresses repeat", "只有重复的页面链接到它"),
    Reason.LINKED_FROM_CALENDAR: Wording("linked only from a calendar", "只有日历链接到它"),
    Reason.PUT_OFF: Wording("put off until the next run: {0}", "推迟到下次运行", _RETRY_SITE),
    Reason.NO_BROWSER: Wording(
        "it needs a browser, and there is no Chromium on PATH",
        "页面需要浏览器才能显示",
        (
            "Install it, such as by `apt install chromium` or `dnf install chromium`, and run again.",
            "请管理员安装 Chromium",
        ),
    ),
    Reason.RENDER_NEVER: Wording('crawl.render is "never"', "已设置为不用浏览器"),
    Reason.NO_BUDGET: Wording("the run's budget ran out", "本次运行的额度已用完"),
    Reason.BROWSER_FAILED: Wording("the browser failed: {0}", "浏览器出错"),
    Reason.NOT_DRAWN: Wording("not drawn: {0}", "页面没有显示出来"),
    Reason.NOTHING_DRAWN: Wording("its script drew nothing", "脚本没有显示内容"),
    Reason.SCRIPT_NEEDS: Wording("its script needs {0}: {1}", "脚本所需的数据取不到"),
    Reason.PAGER_INERT: Wording("clicking it showed nothing new", "翻页没有新内容"),
    Reason.PAGER_STOPPED: Wording("stopped at page {0}: {1}", "翻页中断"),
    Reason.PAGER_OUT_OF_BUDGET: Wording("stopped at page {0}: the run's budget ran out", "本次运行的额度已用完"),
    Reason.PAGER_TOO_LONG: Wording("it has over {0} pages", "列表页数太多"),
    Reason.CRAWL_DELAY: Wording(
        "its robots.txt asks for {0} s between requests (Crawl-delay), so a run fetches few of its pages",
        "网站限制了访问频率",
        ('Ask its owner for a shorter one, or make runs wait: set that delay under [crawl.sites."SITE"].', _SEE_STATUS),
    ),
    Reason.RETRY_AFTER: Wording("its Retry-After asks for {0} s more", "网站限制了访问频率", _SLOW_DOWN),
    Reason.IN_TROUBLE: Wording("its site is in trouble", "网站异常"),
    Reason.SEED_LEADS_AWAY: Wording(
        "its seed leads to another site, {0}, which is not crawled",
        "起始网址跳转到了别的网站，未收录",
        (
            "Open it in a browser. If the site has moved there, put the new address in seeds.txt.",
            "核对网址；若已搬迁，请告知新网址",
        ),
    ),
    Reason.PAGES_REPLACED: Wording(
        "{0} of {1} stored pages that were asked for now give {2}",
        "原有页面变成了别的内容，可能在维护或已改版",
        (
            "Open the site in a browser. Its pages stay as they were, and each run looks again. "
            "If it has moved, put its new address in seeds.txt. If this lasts for two weeks, the pages go.",
            "已收录的资料暂时保留；若已搬迁，请告知新网址",
        ),
    ),
    Reason.PAGES_NOINDEX: Wording(
        "{0} of {1} stored pages that were asked for are now marked noindex",
        "网站突然要求不要收录",
        (
            "Ask its owner whether that is meant. Its pages stay, and go if this lasts for two weeks. "
            "To take them down now: `kesou deny SITE`.",
            "已收录的资料暂时保留；请向对方确认",
        ),
    ),
    Reason.CATCH_ALL_PAGE: Wording(
        "{0} of {1} addresses give the same text as other addresses",
        "各个网址都显示同一个页面",
        (
            "Open the site in a browser: it may be closed, or need a login. Each run looks again.",
            "网站可能已关闭，或需要登录",
        ),
    ),
    Reason.SAME_TEXT: Wording("the same text as other addresses", "与别的网址内容相同"),
    Reason.SHORT_NOTICE: Wording("a short notice", "一则简短的通知"),
    Reason.OTHER_TEXT: Wording("another text altogether", "完全不同的内容"),
    Reason.NEWLY_NOINDEX: Wording("a page that is marked noindex", "要求不要收录的页面"),
    Reason.REDIRECT_TO: Wording("a redirect to {0}", "跳转到别的网址"),
    Reason.REDIRECT_TARGET: Wording("what {0} leads to in place of its page", "别的页面临时跳转到的内容"),
    Reason.REDIRECTS: Wording("redirects to {0}", "跳转到别的网址"),
    Reason.DOUBTED: Wording("gives {0}", "网站给出的不是原来的内容"),
    Reason.REPLACED: Wording("has given {0} for two weeks", "两周来都不是原来的内容"),
    Reason.BAD_NAME: Wording(
        '"{0}" is no name: one begins with a letter, a digit or a character, and has up to {1}',
        "“{0}”不能用作名称：须以汉字、字母或数字开头，最多 {1} 个字",
    ),
    Reason.USER_EXISTS: Wording("{0} has an account already", "账号 {0} 已经存在"),
    Reason.NO_SUCH_USER: Wording("There is no account {0}", "没有账号 {0}", ("`kesou user list` shows them.", "")),
    Reason.DISABLED_USER: Wording("{0} is disabled", "账号 {0} 已停用"),
    Reason.OWN_RIGHTS: Wording("An administrator cannot shut herself out", "不能停用自己，或取消自己的管理员身份"),
    Reason.PASSWORD_LENGTH: Wording("A password has {0} to {1} characters", "密码须有 {0} 到 {1} 个字符"),
    Reason.COMMON_PASSWORD: Wording(
        "That password is easy to guess", "这个密码太容易猜到", ("Choose another.", "请换一个")
    ),
    Reason.SAME_PASSWORD: Wording("The new password is the old one", "新密码不能和现在的相同"),
    Reason.PASSWORDS_DIFFER: Wording("The new passwords differ", "两次输入的新密码不一样"),
    Reason.WRONG_PASSWORD: Wording("The name or the password is wrong", "账号或密码不对，或者初始密码已过期"),
    Reason.TOO_MANY_TRIES: Wording("Too many wrong passwords: wait {0} seconds", "密码错误次数太多，请 {0} 秒后再试"),
    Reason.BAD_DAY: Wording("{0} is no date", "{0} 不是日期", ("Write it as 2027-06-09.", "请写成 2027-06-09")),
    Reason.PAST_DAY: Wording("{0} has passed, so the rule restricts nothing", "{0} 已经过去，这条规则不再限制任何文件"),
    Reason.NO_PATTERN: Wording(
        '"{0}" is no pattern',
        "“{0}”不是路径或网址",
        ("Give a host, the start of a URL, or an imported file.", "请填写文件、文件夹或搜索页的链接"),
    ),
    Reason.NOTHING_MATCHES: Wording(
        "Nothing matches {0}, so nothing in the library has changed",
        "资料库里没有与 {0} 相符的资料",
        (
            "Check it, or paste the search page's link. The rule is kept for pages to come; give --ahead if that is "
            "what you meant.",
            "请核对，或粘贴搜索页的链接；这条规则已保留，对以后的资料有效",
        ),
    ),
    Reason.NO_SUCH_RULE: Wording("There is no rule {0}", "没有规则 {0}", ("--list shows them.", "")),
    Reason.WIDER_RULE: Wording("There is no rule {0}. It is covered by {1}", "{0} 没有单独的规则，它属于 {1}"),
    Reason.TOO_MANY_PROBLEMS: Wording("A worksheet holds up to {0} problems", "一份练习最多 {0} 道题"),
    Reason.NO_PROBLEMS: Wording("A worksheet needs at least one problem", "一份练习至少要有一道题"),
    Reason.NO_SUCH_PASSAGES: Wording("The library has no passage with the id {0}", "资料库中没有编号为 {0} 的题目"),
    Reason.REPEATED: Wording("It is the same as number {0}", "与第 {0} 题重复"),
    Reason.NO_ANSWER: Wording("It has no answer", "没有答案"),
    Reason.NOT_WHOLE: Wording("A figure or a formula cannot be shown", "有图或公式无法显示，请核对原件"),
    Reason.DOUBTFUL_CUT: Wording(
        "It may be incomplete, or hold part of another", "可能不完整或混入了别的题，请核对原件"
    ),
    Reason.OLD_NUMBERS: Wording("Its picture has old numbers in it", "图片里有原卷的题号，无法改写"),
    Reason.UNPICKED_BLANKS: Wording("Its text has blanks whose questions are left out", "材料中有的空没有选入对应的题"),
}


class Refusal(KesouError):
    """What a person asked for cannot be done, for a reason that the command line and the page each word."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return explained(self.reason)

    def in_chinese(self) -> str:
        return "".join(f"{part}。" for part in (worded(self.reason, "zh"), advice(self.reason, "zh")) if part)


def worded(reason: str, language: Language = "en") -> str:
    """What has no code is given as it is: a system's own message, or one that an earlier format stored."""
    if not (wording := WORDINGS.get(code_of(reason))):
        return reason if language == "en" else "无法读取"
    parameters = reason.split(SEPARATOR)[1:]
    return wording.zh.format(*parameters) if language == "zh" else Message(wording.en, *parameters, chinese=wording.zh)


def advice(reason: str, language: Language = "en", site: str = "SITE") -> str:
    """The Chinese here is for teachers. Where the administrator needs more, the catalog of messages has it."""
    english, chinese = wording.advice if (wording := WORDINGS.get(code_of(reason))) else ("", "")
    return chinese if language == "zh" else Message(english.replace("SITE", "{0}"), site, chinese=chinese)


def explained(reason: str) -> str:
    step = advice(reason)
    return Message("{0}. {1}", worded(reason), step) if step else Message("{0}.", worded(reason))


def worded_macro() -> str:
    """`worded` in SQL, as `_worded(reason)`."""
    from kesou.storage.sql import literal  # DuckDB is slow to load

    templates = " ".join(f"WHEN '{code}' THEN {literal(wording.en)}" for code, wording in WORDINGS.items())
    parameters = ", ".join(f"split_part(reason, chr({ord(SEPARATOR)}), {n + 2})" for n in range(MAX_PARAMETERS))
    words = f"format(CASE {code_sql('reason')} {templates} END, {parameters})"
    return f"CREATE OR REPLACE MACRO _worded(reason) AS coalesce({words}, reason)"
