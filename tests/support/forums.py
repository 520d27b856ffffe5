"""Threads as the common forum programs write them, each with side columns, signatures and a footer."""

TITLE = "请教一道导数题的切线放缩"
POSTS = [
    ("晨光", "已知函数在区间上恒为正，求参数的取值范围。我分离参数之后求不出最值，请各位老师指点。"),
    ("hmath", "先用切线放缩试试"),
    ("数海一粟", "端点处取等号，可以先由必要条件缩小范围，再证明充分性。这样就不必求最值了。"),
    ("晨光", "明白了，谢谢！"),
    ("老马识途", "补充一点：高考里不能直接用洛必达法则。"),
]
_SIGNATURE = "学而不思则罔，思而不学则殆。"
_SIDE = "".join(
    f'<li><a href="/thread-{n}-1-1.html">第{n}届青年教师优质课比赛的通知</a> 2024-03-0{n}</li>' for n in range(1, 7)
)
_FOOTER = (
    "<div><p>本站所有言论仅代表发表者个人观点，与本站立场无关。会员发布的资料如有侵犯您的权益，请及时与管理员联系，"
    "我们核实之后会在三个工作日内删除，感谢您的理解与支持。</p><p>GMT+8, 2024-5-1 10:00</p></div>"
)


def _discuz(n, name, text):
    return (
        f'<div id="post_{n}"><table id="pid{n}" class="plhin"><tr><td class="pls" rowspan="2"><div class="pi">'
        f'<div class="authi"><a href="space-uid-{n}.html" class="xw1">{name}</a>'
        f'</div></div><div class="tns xg2"><table>'
        f"<tr><th><p>{n}2</p>主题</th><th><p>{n}7</p>帖子</th><td><p>{n}05</p>积分</td>"
        f"</table></div><p><em>中级会员</em></p>"
        f'</td><td class="plc"><div class="pi"><strong><a href="forum.php?mod=redirect&pid={n}">{n}#</a></strong>'
        f'<div class="authi"><em id="authorposton{n}">发表于 2024-3-{n} 09:1{n}:00</em> | <a href="?authorid={n}">'
        f'只看该作者</a></div></div><div class="pct"><div class="pcb"><div class="t_fsz"><table><tr>'
        f'<td class="t_f" id="postmessage_{n}">{text}<font class="jammer">7 k" q</font>'
        f"</td></tr></table></div></div></div>"
        f'</td></tr><tr><td class="plc plm"><div class="sign">{_SIGNATURE * (name == "晨光")}</div></td></tr>'
        '<tr><td class="pls"></td><td class="plc"><div class="po"><a href="forum.php?mod=post">回复</a>'
        '<p><a href="javascript:;">使用道具</a> <a href="javascript:;">举报</a></p></div></td></tr></table></div>'
    )


def _phpwind(n, name, text):
    return (
        f'<div class="t5 t2"><table class="js-post"><tr class="tr1">'
        f'<th class="r_two"><a href="u.php?uid={n}">{name}</a>'
        f'<div class="user-info">级别: 侠客<br>发帖: {n}3<br>威望: {n} 点</div>'
        f'</th><th class="r_one"><div class="tiptop">'
        f'<a class="s3">{n}楼</a> 发表于: 2024-03-0{n} 09:10</div><div class="tpc_content">'
        f'<div class="f14" id="read_{n}">'
        f'{text}</div></div></th></tr><tr><th><div class="tipad">'
        f'<a href="post.php?action=reply">回复</a></div></table></div>'
    )


def _phpbb(n, name, text):
    return (
        f'<div id="p{n}" class="post has-profile bg{n % 2}"><div class="inner"><dl class="postprofile"><dt>'
        f'<a href="memberlist.php?u={n}">{name}</a></dt><dd>帖子： {n}1</dd>'
        f"<dd>注册时间： 2019年5月{n}日 08:00</dd></dl>"
        f'<div class="postbody"><h3><a href="#p{n}">{"Re: " * (n > 1)}{TITLE}</a></h3><p class="author">由 '
        f'<a href="memberlist.php?u={n}">{name}</a> » 2024年3月{n}日 09:10</p><div class="content">{text}</div>'
        f'<div class="signature">{_SIGNATURE * (n == 3)}</div></div><div class="back2top">'
        f'<a href="#top">页首</a></div></div></div>'
    )


def _discourse(n, name, text):
    return (
        f'<div id="post_{n}" class="topic-body crawler-post"><div class="crawler-post-meta"><span class="creator">'
        f'<a href="/u/{n}">{name}</a></span> <time class="post-time">March {n}, 2024, 9:10am</time> <span>{n}</span>'
        f"</div>"
        f'<div class="post" itemprop="text"><p>{text}</p></div><div>'
        f'<span class="post-likes">{n} 个赞</span></div></div>'
    )


def _tieba(n, name, text):
    return (
        f'<div class="l_post l_post_bright"><div class="d_author"><ul><li>'
        f'<a href="/home?un={n}">{name}</a><li>初级粉丝{n}'
        f'</ul></div><div class="d_post_content_main"><div class="p_content"><cc>'
        f'<div class="d_post_content">{text}</div></cc>'
        f'</div><div class="core_reply"><span>来自Android客户端</span><span>{n}楼</span><span>2024-03-0{n} 09:10</span>'
        '<a href="#">回复</a></div></div></div>'
    )


def _unnamed(n, name, text):
    return f'<li><div><a href="/u/{n}">{name}</a> {n} 天前</div><p>{text}</p><div>赞 {n}</div></li>'


PROGRAMS = {
    "discuz": ("http://a.test/thread-88-1-1.html", _discuz),
    "phpwind": ("http://a.test/read.php?tid=88", _phpwind),
    "phpbb": ("http://a.test/viewtopic.php?t=88", _phpbb),
    "discourse": ("http://a.test/t/qiexian/88", _discourse),
    "tieba": ("http://tieba.test/p/88", _tieba),
    "unnamed": ("http://a.test/88", _unnamed),
}


def thread(program, posts=POSTS, article=""):
    """The address and the HTML."""
    url, write = PROGRAMS[program]
    body = "".join(write(n, *post) for n, post in enumerate(posts, 1))
    return (
        url,
        f"<title>{TITLE} - 数学乐园</title><div><h1>{TITLE}</h1>{article}<div>{body}</div>"
        f"</div><ul>{_SIDE}</ul>{_FOOTER}",
    )
