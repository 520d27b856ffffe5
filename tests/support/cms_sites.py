"""A site for each common content management system, with its list pages, articles and attachments as it writes them."""

import base64
import random
from datetime import date, timedelta
from typing import NamedTuple
from urllib.parse import parse_qs, quote

from support.prose import pack_terms
from support.sample_files import doc_file, pdf_file
from support.school import Reply, moved

LESSONS, PER_PAGE = 60, 10
LIST_PAGES = LESSONS // PER_PAGE
_FRAMES = [
    "先复习{}，再引入{}。",
    "请学生比较{}与{}，说出异同。",
    "例题用{}来解决{}的问题。",
    "小结时强调{}，作业是{}。",
]


class Lesson(NamedTuple):
    number: int
    title: str
    day: date
    paragraphs: list

    @property
    def html(self):
        return "".join(f"<p>{paragraph}</p>" for paragraph in self.paragraphs)


class Site:
    """`pages` is what the server answers, and `results` the title and date of all that a search should find."""

    def __init__(self, name, charset="utf-8"):
        self.name, self.charset, self.pages, self.results = name, charset, {}, []
        self._random = random.Random(name)
        self._terms = [term for term in pack_terms() if all("一" <= c <= "鿿" for c in term)]
        titles = self._random.sample(self._terms, LESSONS)
        self.lessons = [
            Lesson(n, f"{title}的教学设计", date(2023, 1, 1) + timedelta(5 * n), self.prose(3))
            for n, title in enumerate(titles, 1)
        ]
        self.results += [(lesson.title, lesson.day) for lesson in self.lessons]

    def prose(self, paragraphs):
        sample = self._random.sample
        return ["".join(f.format(*sample(self._terms, 2)) for f in sample(_FRAMES, 3)) for _ in range(paragraphs)]

    def list_pages(self):
        return [(n + 1, self.lessons[n * PER_PAGE : (n + 1) * PER_PAGE]) for n in range(LIST_PAGES)]

    def add(self, path, title, body, head=""):
        self.pages[path] = self.page(title, body, head)

    def page(self, title, body, head=""):
        """In the site's template, which has no telling class names."""
        menu = "".join(f'<td><a href="/">{name}</a></td>' for name in ("首页", "学校概况", "教学资源", "招生信息"))
        return self.bare(
            f'<html><head><meta http-equiv="Content-Type" content="text/html; charset={self.charset}">'
            f"<title>{title}</title>{head}</head><body><table><tr>{menu}</tr></table>"
            f'<div>当前位置：<a href="/">首页</a> &gt; <a href="/">教学资源</a></div>{body}'
            f"<div>版权所有：{self.name} 地址：学府路1号 Copyright 2024</div></body></html>"
        )

    def bare(self, html, media_type="text/html"):
        return Reply(html.encode(self.charset.replace("gb2312", "gbk")), headers=(("Content-Type", media_type),))

    def attachment(self, lesson, disposition=None, name=None):
        """A Word file with no title of its own. It is to be found under `name`, or as the lesson's worksheet."""
        self.results.append((name or f"{lesson.title}学案", lesson.day))
        headers = [("Content-Type", "application/octet-stream")]
        if disposition:
            headers.append(("Content-Disposition", f"attachment; filename={disposition}"))
        return Reply(doc_file("\r".join(self.prose(2))), headers=tuple(headers))

    def pdf(self):
        runs = [(text[:38], 40, 780 - 20 * n, 12) for n, text in enumerate(self.prose(4))]
        return Reply(pdf_file(*runs), headers=(("Content-Type", "application/pdf"),))


def vsb():
    """博达: list pages count down, a PDF is shown by a script, and files come from download.jsp."""
    site = Site("青山中学")
    paths = ["/jxzy.htm", *(f"/jxzy/{n}.htm" for n in range(LIST_PAGES - 1, 0, -1))]
    site.pages["/"] = site.bare('<script>window.location.href="jxzy.htm";</script>')
    for number, lessons in site.list_pages():
        items = "".join(
            f'<li id="line_u5_{x.number}"><a href="/info/1012/{x.number}.htm" title="{x.title}">{x.title[:7]}...</a>'
            f"<span>{x.day}</span></li>"
            for x in lessons
        )
        following = f'<a href="{paths[number]}">下页</a>' if number < LIST_PAGES else "下页"
        pager = f'<span class="p_t">共{LESSONS}条</span><span class="p_next p_fun">{following}</span>'
        site.add(
            paths[number - 1], f"教学资源-{site.name}", f'<ul>{items}</ul><div class="pb_sys_common">{pager}</div>'
        )
    for x in site.lessons:
        text, files = x.html, ""
        if x.number % 10 == 1:
            file = f"/virtual_attach_file.vsb?afc=Qz{x.number}/k&oid=7&e=.pdf"
            text = (
                f'<p><script>var vsb_pdf_image_data=[];showVsbpdfIframe("{file}","100%","600","0","",[])</script></p>'
            )
            site.pages[file] = site.pdf()
        elif x.number % 10 == 2:
            file = f"/system/_content/download.jsp?urltype=news.DownloadAttachUrl&owner=7&wbfileid={x.number}"
            files = f'<ul><li>附件【<a href="{file}">{x.title}学案.doc</a>】已下载<span>3</span>次</li></ul>'
            site.pages[file] = site.attachment(x, quote(f"{x.title}学案.doc"))
        site.add(
            f"/info/1012/{x.number}.htm",
            f"{x.title}-{site.name}",
            f'<form name="_newscontent_fromname"><h2>{x.title}</h2><div>作者： 时间：{x.day} 点击数：</div>'
            f'<div id="vsb_content"><div class="v_news_content">{text}</div></div>{files}'
            f'<p>上一条：<a href="{x.number + 1}.htm">教研简讯</a></p></form>',
        )
    site.pages["*"] = site.bare(
        '<title>系统提示</title><div class="prompt"><p>您访问的页面未找到，5秒后自动跳转到首页</p></div>'
        '<script>setTimeout(function(){window.location.href="/"},5000)</script>'
    )
    return site


def webplus():
    """苏迪: list2.htm, a PDF in an attribute, and a "next" that is disabled on the last page."""
    site = Site("绿水学校")

    def path(x):
        return f"/{x.day:%Y/%m%d}/c12a{x.number}/page.htm"

    for number, lessons in site.list_pages():
        items = "".join(
            f'<li class="news"><span class="news_title"><a href="{path(x)}">{x.title}</a></span>'
            f'<span class="news_meta">{x.day}</span></li>'
            for x in lessons
        )
        following = f"/12/list{number + 1}.htm" if number < LIST_PAGES else "javascript:void(0);"
        site.add(
            "/" if number == 1 else f"/12/list{number}.htm",
            "教学资源",
            f'<ul class="news_list">{items}<li><a href="/2020/0101/c12a0/page.htm">已撤回的通知</a></ul>'
            f'<ul class="wp_paging"><li class="page_nav"><a class="next" href="{following}">下一页&gt;&gt;</a></ul>',
        )
    for x in site.lessons:
        text, file = x.html, f"/_upload/article/files/3c/9e/{x.number:032x}"
        if x.number % 10 == 1:
            text = f"""<div class="wp_pdf_player" pdfsrc="{file}.pdf" sudyfile-attr="{{'title':'1.pdf'}}"></div>"""
            site.pages[f"{file}.pdf"] = site.pdf()
        elif x.number % 10 == 2:
            text += f'<p><img src="/_ueditor/images/icon_doc.gif"><a href="{file}.doc">{x.title}学案.doc</a></p>'
            site.pages[f"{file}.doc"] = site.attachment(x)
        site.add(
            path(x),
            x.title,
            f'<h1 class="arti_title">{x.title}</h1><p class="arti_metas"><span>发布者：教务处</span>'
            f'<span>发布时间：{x.day}</span></p><div class="read"><div class="wp_articlecontent">{text}</div></div>',
        )
    site.pages["*"] = site.bare('<title>提示信息</title><div class="wp_error_msg"><span>访问地址无效</span></div>')
    return site


def jcms():
    """大汉: the entries are XML in a script, and the later ones come from dataproxy.jsp."""
    site = Site("白云区教育局")
    proxy = "/module/web/jpage/dataproxy.jsp?page={}&columnid=61&unitid=9".format

    def path(x):
        return f"/art/{x.day.year}/{x.day.month}/{x.day.day}/art_61_{x.number}.html"

    for number, lessons in [*site.list_pages(), (LIST_PAGES + 1, [])]:
        records = "".join(
            f"<record><![CDATA[<li><a href='{path(x)}' title='{x.title}'>{x.title}</a>"
            f"<span>{x.day}</span></li>]]></record>"
            for x in lessons
        )
        store = (
            f'<datastore><nextgroup><![CDATA[<a href="{proxy(number)}"></a>]]></nextgroup>'
            f"<recordset>{records}</recordset></datastore>"
        )
        if number == 1:
            call = "$('#9').jpage({totalRecord:60,perPage:10,proxyUrl:'/module/web/jpage/dataproxy.jsp'});"
            body = f'<div id="9"><script type="text/xml">{store}</script></div><script>{call}</script>'
            site.add("/", f"{site.name} 教学资源", body)
        else:
            site.pages[proxy(number - 1)] = site.bare(store, "text/xml")
    for x in site.lessons:
        text = x.html
        if x.number % 10 == 2:
            file = f"/module/download/downfile.jsp?classid=0&filename={x.number:032x}.doc"
            text += f'<p><a href="{file}">点击下载</a></p>'
            name = base64.b64encode(f"{x.title}学案.doc".encode()).decode()
            site.pages[file] = site.attachment(x, f'"=?UTF-8?B?{name}?="')
        site.add(
            path(x),
            f"{site.name} 教学资源 {x.title}",
            f'<table><tr><td class="title">{x.title}</td></tr><tr><td>发布日期：{x.day}</td><td>浏览次数：</td></tr>'
            f'<tr><td class="bt_content"><div id="zoom">{text}</div></td></tr></table>',
            f'<meta name="ArticleTitle" content="{x.title}"><meta name="PubDate" content="{x.day} 10:00">',
        )
    return site


def trs():
    """TRS WCM: scripts write the pagers of lists and of articles, and the links to attachments."""
    site = Site("红叶市教育局")
    for number, lessons in site.list_pages():
        items = "".join(
            f'<li><a href="./{x.day:%Y%m}/t{x.day:%Y%m%d}_{x.number}.html">{x.title}</a><span>{x.day}</span></li>'
            for x in lessons
        )
        pager = f'<script>createPageHTML({LIST_PAGES}, {number - 1}, "index", "html");</script>'
        site.add("/" if number == 1 else f"/index_{number - 1}.html", "教学资源", f"<ul>{items}</ul>{pager}")
    site.pages["/index.html"] = site.pages["/"]
    for x in site.lessons:
        name, files = f"t{x.day:%Y%m%d}_{x.number}", ""
        parts = [f"<p>{text}</p>" for text in x.paragraphs] if x.number % 10 == 3 else [x.html]
        if x.number % 10 == 2:
            file = f"P0{x.day:%Y%m%d}{x.number:010}.doc"
            files = f"""<script>var fj='<a href="./{file}">{x.title}学案.doc</a>';document.write(fj);</script>"""
            site.pages[f"/{x.day:%Y%m}/{file}"] = site.attachment(x)
        for index, part in enumerate(parts):
            site.add(
                f"/{x.day:%Y%m}/{name}{f'_{index}' * bool(index)}.html",
                f"{x.title}_{site.name}",
                f"<h1>{x.title}</h1><div>来源：教研室 日期：{x.day}</div><div class=TRS_Editor>{part}</div>{files}"
                f'<script>createPageHTML({len(parts)}, {index}, "{name}", "html");</script>',
            )
    return site


def dede():
    """DedeCMS: articles over several pages, a download page before each file, and messages written by a script."""
    site = Site("金沙数学网", "gb2312")
    for number, lessons in site.list_pages():
        items = "".join(
            f'<li><a href="/a/ja/{x.number}.html" class="title">{x.title}</a><span class="info"><small>日期：</small>'
            f'{x.day} 09:30:00 <small>点击：</small>9</span><p class="intro">{x.paragraphs[0][:40]}...</p></li>'
            for x in lessons
        )
        pages = "".join(f"<li><a href='/a/ja/list_3_{n}.html'>{n}</a></li>" for n in range(1, LIST_PAGES + 1))
        site.add(
            f"/a/ja/list_3_{number}.html",
            f"教学资源_{site.name}",
            f'<div class="listbox"><ul class="e2">{items}</ul></div><a href="/plus/view.php?aid=0">旧文</a>'
            f'<div class="dede_pages"><ul class="pagelist">{pages}</ul></div>',
        )
    site.pages["/"] = site.pages["/a/ja/list_3_1.html"]
    for x in site.lessons:
        parts = [f"<p>{text}</p>" for text in x.paragraphs] if x.number % 10 == 3 else [x.html]
        names = [f"{x.number}{f'_{n}' * (n > 1)}.html" for n in range(1, len(parts) + 1)]
        if x.number % 10 == 2:
            page, file = (f"/plus/download.php?open={n}&aid={x.number}" for n in (0, 2))
            parts[0] += f'<p><a href="{page}">{x.title}学案</a></p>'
            site.add(page, f"{x.title}_下载", f'<h3>下载地址列表</h3><ul><li><a href="{file}">本地下载</a></li></ul>')
            site.pages[file] = moved(f"/uploads/soft/{x.number}.doc", 302)
            site.pages[f"/uploads/soft/{x.number}.doc"] = site.attachment(x)
        for n, part in enumerate(parts, 1):
            links = "".join(f"<li><a href='{'#' if k == n else to}'>{k}</a></li>" for k, to in enumerate(names, 1))
            pager = f"<li><a>共{len(parts)}页: </a></li>{links}" * (len(parts) > 1)
            title = x.title + f"({n})" * (n > 1)
            site.add(
                f"/a/ja/{names[n - 1]}",
                f"{title}_{site.name}",
                f'<div class="viewbox"><div class="title"><h2>{title}</h2></div><div class="info"><small>时间:</small>'
                f'{x.day} 09:30<small>来源:</small>未知</div><div class="content">'
                f"<table><tr><td>{part}</td></tr></table>"
                f'</div><div class="dede_pages"><ul class="pagelist">{pager}</ul></div></div>',
            )
    site.pages["*"] = site.bare(
        "<html><head><title>DedeCMS提示信息</title></head><body><center><script>var pgo=0;"
        "function JumpUrl(){if(pgo==0){location='/';pgo=1;}}"
        "document.write('文档不存在或已被删除！');setTimeout('JumpUrl()',1000);</script></center></body></html>"
    )
    return site


def empire():
    """帝国: a download opens in a window of its own, whose link has a pass."""
    site = Site("银河教案网")
    for number, lessons in site.list_pages():
        items = "".join(
            f'<li><a href="/ja/{x.day}/{x.number}.html">{x.title}</a> <span>{x.day}</span>' for x in lessons
        )
        following = f'<a href="/ja/index_{number + 1}.html">下一页</a>' * (number < LIST_PAGES)
        site.add(
            "/" if number == 1 else f"/ja/index_{number}.html",
            "教学资源 - Powered by EmpireCMS",
            f'<ul>{items}</ul><a href="/e/action/ShowInfo.php?classid=2&id=0">旧文</a>'
            f'<div class="epages"><a title="总数"><b>{LESSONS}</b></a> <b>{number}</b> {following}</div>',
        )
    for x in site.lessons:
        parts = [f"<p>{text}</p>" for text in x.paragraphs] if x.number % 10 == 3 else [x.html]
        paths = [f"/ja/{x.day}/{x.number}{f'_{n}' * (n > 1)}.html" for n in range(1, len(parts) + 1)]
        if x.number % 10 == 2:
            query = f"classid=2&id={x.number}&pathid=0"
            page, file = f"/e/DownSys/DownSoft/?{query}", f"doaction.php?enews=DownSoft&{query}&pass=5f"
            parts[0] += f"""<p><a href="#ecms" onclick="window.open('{page}','','width=300');">下载地址1</a></p>"""
            site.pages[page] = site.bare(f'<title>{x.title} - 下载地址1</title><a href="../{file}"><img src=d.jpg></a>')
            site.pages[f"/e/DownSys/{file}"] = site.attachment(x, name=x.title)
        for n, part in enumerate(parts, 1):
            following = f'<a href="{paths[n]}">下一页</a>' if n < len(parts) else ""
            pager = f'<a title="Page"><b>{n}</b>/<b>{len(parts)}</b></a> <a href="{paths[0]}">1</a> {following}'
            site.add(
                paths[n - 1],
                f"{x.title} - Powered by EmpireCMS",
                f'<table class="title_info"><tr><td><h1>{x.title}</h1></td></tr><tr><td class="info_text">'
                f'时间：{x.day} 09:30:00 来源： 作者：</td></tr></table><table><tr><td id="text">{part}'
                f'<p class="pageLink">{pager * (len(parts) > 1)}</p></td></tr></table>',
            )
    site.pages["*"] = site.bare("<title>信息提示</title><table><tr><td>信息提示<tr><td><b>此信息不存在</b></table>")
    return site


def powereasy():
    """动易: GBK, tables, and one title for every page."""
    site = Site("碧海实验中学", "gb2312")
    for number, lessons in site.list_pages():
        items = "".join(
            f'<tr><td><a href="/Article/ShowArticle.asp?ArticleID={x.number}">{x.title}</a><td>{x.day:%m-%d}'
            for x in lessons
        )
        following = f"<a href='/Article/ShowClass.asp?ClassID=2&page={number + 1}'>下一页</a>" * (number < LIST_PAGES)
        site.add(
            "/" if number == 1 else f"/Article/ShowClass.asp?ClassID=2&page={number}",
            site.name,
            f'<table>{items}</table><a href="/Article/ShowArticle.asp?ArticleID=0">旧文</a>'
            f'<div class="show_page">共 <b>{LESSONS}</b> 篇文章 {following} 页次：{number}/{LIST_PAGES}页</div>',
        )
    for x in site.lessons:
        path = f"/Article/ShowArticle.asp?ArticleID={x.number}"
        parts = [f"<p>{text}</p>" for text in x.paragraphs] if x.number % 10 == 3 else [x.html]
        if x.number % 10 == 2:
            file = f"/Soft/ShowSoftDown.asp?UrlID=1&SoftID={x.number}"
            parts[0] += f'<p><a href="{file}">下载地址1</a></p>'
            site.pages[file] = site.attachment(x, f"{x.title}学案.doc".encode("gbk").decode("latin-1"))
        pager = "".join(f"<a href='{path}&Page={n}'>[{n}]</a> " for n in range(1, len(parts) + 1)) * (len(parts) > 1)
        for n, part in enumerate(parts, 1):
            site.add(
                f"{path}&Page={n}",
                site.name,
                f'<table><tr><td class="main_ArticleTitle">{x.title}</td></tr>'
                f'<tr><td class="Article_tdbgall">作者：佚名 '
                f"文章来源：本站原创 点击数：9 更新时间：{x.day.year}-{x.day.month}-{x.day.day}</td></tr>"
                f'<tr><td id="fontzoom">{part}<p align="center"><b>{pager}</b></p></td></tr></table>',
            )
        site.pages[path] = site.pages[f"{path}&Page=1"]
    site.pages["*"] = site.bare("<title>错误信息</title><b>产生错误的可能原因：</b><li>找不到指定的文章</li>")
    return site


def aspnet():
    """An ASP.NET grid that is paged by posting its form back, and lessons shown in pdf.js."""
    site = Site("紫荆中学")
    lists = dict(site.list_pages())

    def grid(asked):
        number = int(parse_qs(asked.body.decode()).get("__EVENTARGUMENT", ["Page$1"])[0].removeprefix("Page$"))
        rows = "".join(f'<tr><td><a href="Show.aspx?id={x.number}">{x.title}</a><td>{x.day}' for x in lists[number])
        pager = "".join(
            f"<td><a href=\"javascript:__doPostBack('gv','Page${n}')\">{n}</a>" if n != number else f"<td>{n}"
            for n in lists
        )
        return site.page(
            "资源列表",
            f'<form method="post" action="./"><input type="hidden" name="__VIEWSTATE" value="dDw{number}">'
            f'<table id="gv">{rows}<tr><td colspan="2"><table><tr>{pager}</table></table></form>',
        )

    site.pages["/"] = grid
    for x in site.lessons:
        text = x.html
        if x.number % 10 == 1:
            text = f'<iframe src="/pdfjs/web/viewer.html?file=%2FUpload%2F{x.number}.pdf#page=1"></iframe>'
            site.pages[f"/Upload/{x.number}.pdf"] = site.pdf()
        elif x.number % 10 == 2:
            text += f'<a href="Download.ashx?id={x.number}">附件1：{x.title}学案.doc</a>'
            site.pages[f"/Download.ashx?id={x.number}"] = site.attachment(x)
        site.add(
            f"/Show.aspx?id={x.number}",
            "无标题页",
            f'<form method="post"><div><span id="lblTitle" style="font-size:20px">{x.title}</span></div>'
            f'<div>发布时间：<span id="lblTime">{x.day:%Y/%m/%d} 9:30:00</span></div><div>{text}</div></form>',
        )
    return site


SYSTEMS = [vsb, webplus, jcms, trs, dede, empire, powereasy, aspnet]
