"""What is particular to the content management systems of Chinese schools and bureaus, and to document viewers.

Everything else about their pages is read by the general rules. To support another system, add to these declarations.
"""

import re

# An attribute that names the file which a player shows. 苏迪 WebPlus: <div class="wp_pdf_player" pdfsrc="…">.
PLAYER_ATTRIBUTE = "pdfsrc"

# A call whose first argument is the file that it shows: 博达 VSB, PDFObject and pdf.js.
PLAYER_CALL = re.compile(
    r"""(?:showVsbpdfIframe|PDFObject\.embed|getDocument|PDFViewerApplication\.open)\(\s*(?:\{\s*url\s*:\s*)?"""
    r"""["']([^"'\s]+)["'](?!\s*\+)"""
)

# The address of a viewer, with that of its file as a parameter: pdf.js, Office Online and Google's viewer.
VIEWER = re.compile(r"/(?:viewer(?:\.\w+)?|op/(?:view|embed)\.aspx|gview)\?(?:[^#]*&)?(?:file|src|url)=([^&#]+)")

# The address of a script that sends a file, or a page that leads to it. VSB: download.jsp and virtual_attach_file.vsb;
# 大汉 JCMS: downfile.jsp; DedeCMS: download.php; 帝国: DownSys/; 动易: ShowSoftDown.asp; Discuz: mod=attachment.
DOWNLOAD_SCRIPT = re.compile(
    r"(?:down(?:load|file|soft)?|attach(?:ment|_file)?|getfile)\.\w+\?|/DownSys/|[?&](?:mod=attachment|action=download)",
    re.I,
)

# A pager that a script writes, as pages NAME_n.EXTENSION after a first page NAME.EXTENSION. TRS WCM counts from 0:
# createPageHTML(3, 0, "index", "html"). The form that first names an element counts from 1.
PAGER_CALL = re.compile(
    r"""createPageHTML\(\s*(?P<element>["'][a-z]\w*["']\s*,\s*)?["']?(?P<count>\d{1,6})["']?\s*,"""
    r"""\s*["']?(?P<current>\d{1,6})["']?\s*,\s*["'](?P<name>[\w-]+)["']\s*,\s*["']\.?(?P<extension>\w+)["']"""
)
# TRS WCM's other template has the same pager as variables.
PAGER_VARIABLES = (
    re.compile(r"\bcountPage\s*=\s*[\"']?(?P<count>\d{1,6})"),
    re.compile(r"\bcurrentPage\s*=\s*[\"']?(?P<current>\d{1,6})"),
    re.compile(r"""["'](?P<name>[\w-]+)\\?["']\s*\+\s*["']_["'][^;\n]{1,80}?["']\.?(?P<extension>s?html?)\b"""),
)

# Any other call that is named as a pager's, such as layui's and jQuery's. Only a browser can tell what it writes.
OTHER_PAGER_CALL = re.compile(r"(?<!function )\b(?:createPage\w*|[Pp]ager|pagination|paging|laypage(?:\.render)?)\(")

# JCMS keeps a list's entries as XML, in a script of the first page and in the answers of dataproxy.jsp.
DATASTORE = re.compile(r"(?:<script[^<>]*>\s*)?(<datastore>.*?</datastore>)(?:\s*</script>)?", re.S)
# The link to the next group of entries, which is there even after the last.
NEXT_GROUP = "datastore:has(record) nextgroup a[href]"
# Without that link, the groups are asked for by the numbers of their records, with the parameters in `param_N`.
PROXY_VARIABLES = (
    re.compile(r"""proxyUrl\s*:\s*["'](?P<proxy>[^"'?]+)"""),
    re.compile(r"totalRecord\s*:\s*(?P<count>\d{1,7})"),
    re.compile(r"perPage\s*:\s*(?P<size>[1-9]\d{0,2})"),
    re.compile(r"param_\d+\s*=\s*\{(?P<parameters>[^{}]*)\}"),
)

# The classes and ids of an article's text, as lower-case words: TRS, VSB, WebPlus, JCMS, 动易, 帝国, Discuz, phpwind.
BODY_NAMES = "trs u?editor|vsb content|wp articlecontent|(?:font)?zoom|newstext|postmessage|tpc content"

# The titles of the pages that bear a system's message: DedeCMS, 帝国, 动易, VSB, WebPlus and Discuz.
MESSAGE_TITLE = re.compile(r"(?:\w*CMS ?)?(?:提示信息|信息提示|系统提示|错误(?:信息|提示|页面)|出错[了啦]?)\W*", re.I)
