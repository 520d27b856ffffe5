import random

import pytest

from kesou.storage.reasons import Reason
from kesou.transforms.reading.blocks import Blank, Cell, Formula, Picture, Run, Style, Unread
from kesou.transforms.reading.document import UnreadableError, picture_name
from kesou.transforms.reading.extract import read_document
from kesou.transforms.reading.latex.source_reader import read_tex
from support.sample_archives import zip_file

PAPER = r"""\documentclass[12pt]{exam}
\usepackage{ctex} % 中文
\newcommand{\R}{\mathbb{R}}
\newcommand{\abs}[1]{\left|#1\right|}
\def\school{实验中学}
\title{\school 期中试卷}
\begin{document}\maketitle
\section*{一、选择题}
\begin{questions}
\question[5] 设 $x\in\R$，且
满足 \(\abs{x}<1\)，则 % 待改
\begin{choices} \choice $x>0$ \CorrectChoice $x^2<1$ \end{choices}
\question 完成 50\% 的\textbf{表格}：
\begin{tabular}{|c|c|}\hline 甲 & 乙 \\ \hline 1 & 2 \end{tabular}
\begin{parts} \part 求 \[ a_n \] \part 求和 \end{parts}
\begin{solution} \begin{align*} S &= 1 \\ &= 2 \end{align*} \end{solution}
\end{questions}
\end{document} 不印的字"""


def lines(source):
    return read_tex(source.encode()).text.split("\n")


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("gbk", "\r\n"), ("utf-8-sig", "\r")])
def test_a_paper_reads_as_it_prints(encoding, newline):
    document = read_document(PAPER.replace("\n", newline).encode(encoding), "", "http://a.test/1")
    assert (document.filetype, document.title) == ("tex", "实验中学期中试卷")
    assert document.text.split("\n") == [
        "实验中学期中试卷",
        "一、选择题",
        r"1. 设 $x\in\mathbb{R}$，且满足 $\left|x\right|<1$，则",
        "A. $x>0$",
        "B. $x^2<1$",
        "2. 完成 50% 的表格：",
        "甲\t乙",
        "1\t2",
        "(1) 求 $a_n$",
        "(2) 求和",
        r"【解析】 $\begin{aligned} S &= 1 \\ &= 2 \end{aligned}$",
    ]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r"\begin{enumerate}[label=(\Roman*),start=4]\item 甲\item[注] 乙\end{enumerate}", ["(IV) 甲", "注乙"]),
        (r"\begin{enumerate}\item 甲\end{enumerate}\begin{enumerate}[resume]\item 乙", ["1. 甲", "2. 乙"]),
        (r"\begin{enumerate}\setcounter{enumi}{12}\item\begin{enumerate}[(1)]\item 甲", ["13. (1) 甲"]),
        (r"\begin{question}选\paren[B]\end{question}\begin{problem}填\fillin", ["1. 选（B）", "2. 填____"]),
        (r"\newtheorem{lt}{例}\begin{lt}求值\xx{1}{2}{3}{4}\end{lt}", ["例1 求值", "A. 1", "B. 2", "C. 3", "D. 4"]),
        (r"\begin{questions}\question 甲\end{questions}\begin{questions}\question 乙", ["1. 甲", "2. 乙"]),
        (
            r"\setlist[enumerate]{label=\chinese*、}\begin{enumerate}\item 甲\begin{solution}{4cm}乙",
            ["一、 甲", "【解析】 乙"],
        ),
        (r"\newcommand\p[2][n]{#2_#1}$\p{a}+\p[1]{b}$", ["$a_n+b_1$"]),
        (r"图\begin{tikzpicture}\draw (0,0);\end{tikzpicture}\vskip 2em 文\iffalse 无\fi", ["图", "⟦图⟧", "文"]),
        ("\\begin{verbatim}\na % b\n\\end{verbatim}\\verb|$x|", ["a % b", "$x"]),
        ("少了 $x\n\n下一段", ["少了 $x$", "下一段"]),
    ],
)
def test_numbering_macros_and_what_is_not_printed(source, expected):
    assert lines(source) == expected


def test_marks_blanks_and_merged_cells_are_typed():
    source = r"""\CJKunderdot{之}字\textbf{求 $f''$}\underline{\hspace{2cm}}m\textsuperscript{-1}
        \begin{tabular}{ccc}\multirow{2}{*}{甲} & \multicolumn{2}{c}{乙} \\ & 1 & \includegraphics{a}\end{tabular}"""
    sentence, first, second = read_tex(source.encode()).blocks()
    assert sentence.content == (
        *(Run("之", Style.DOTS), "字", Run("求 ", Style.BOLD), Formula("f''")),
        *(Blank(), "m", Run("-1", Style.SUPERSCRIPT)),
    )
    assert first.cells == (Cell(("甲",), 1, 2), Cell(("乙",), 2, 1))
    assert second.cells == (Cell((), 1, 0), Cell(("1",)), Cell((Unread("⟦图⟧"),)))


def test_a_macro_without_end_is_refused():
    with pytest.raises(UnreadableError, match=Reason.ENDLESS_MACRO):
        lines(r"\def\a{\b\b}\def\b{\a\a}\a")


def test_any_piece_of_a_file_is_read():
    draw, source = random.Random(0), PAPER.replace("document}", "center}")
    for _ in range(300):
        pieces = (source[(at := draw.randrange(len(source))) : at + draw.randrange(80)] for _ in range(4))
        assert read_tex(("开头\n\n" + "".join(pieces)).encode()).text.startswith("开头")


def book(**more):
    package = """<package xmlns="http://www.idpf.org/2007/opf"><metadata xmlns:dc="http://purl.org/dc/elements/1.1/">
        <dc:title>几何读本</dc:title></metadata>
        <manifest><item id="a" href="t/a%201.xhtml"/><item id="b" href="b.xhtml"/><item id="c" href="c"/></manifest>
        <spine><itemref idref="b"/><itemref idref="a"/><itemref idref="c"/></spine></package>"""
    files = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfiles><rootfile full-path="O/p.opf"/></rootfiles></container>',
        "O/p.opf": package,
        "O/t/a 1.xhtml": "<html><head><title/></head><body><p>面积是 r<sup>2</sup> 的倍数</p></body></html>",
        "O/b.xhtml": "<html><body><h1>第一章 圆</h1></body></html>",
    }
    return read_document(zip_file(files | more), "", "http://a.test/1")


def test_a_book_is_read_in_the_order_of_its_spine():
    document = book()
    assert (document.filetype, document.title) == ("epub", "几何读本")
    assert [(block.text, block.type) for block in document.blocks()] == [
        ("第一章 圆", "heading"),
        ("面积是 r^2 的倍数", "paragraph"),
        ("⟦对象⟧", "paragraph"),
    ]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ('<audio src="a.mp3"/><video/><object/><canvas/><svg/><select/><sup/><code/>', ""),
        ("<m:math><m:mfrac><m:mn>1</m:mn><m:mn>2</m:mn></m:mfrac></m:math>", r"$\frac{1}{2}$"),
        ("<e:switch><e:case>甲</e:case><e:default>甲</e:default></e:switch>", "甲"),
        ("<![CDATA[a<b]]>&times;&own;&lt;i>", "a<b×乙<i>"),
    ],
)
def test_a_chapter_is_xml(markup, text):
    chapter = f"""<?xml version="1.0" encoding="gbk"?><!DOCTYPE html [<!ENTITY own "乙">]>
        <html xmlns="http://www.w3.org/1999/xhtml" xmlns:m="http://www.w3.org/1998/Math/MathML" xmlns:e="urn:e">
        <body><p>圆的面积{markup}与半径有关<br/>其余的内容</p></body></html>"""
    assert book(**{"O/b.xhtml": chapter.encode("gbk")}).text.startswith(f"圆的面积{text}与半径有关\n其余的内容\n")


def test_a_books_picture_is_named_by_its_bytes():
    document = book(**{"O/b.xhtml": '<p>如图<img src="t/1.png" width="400"/><img src="lost.png"/>', "O/t/1.png": b"1"})
    assert document.blocks()[0].content == ("如图", Picture(picture_name(b"1"), 300))


def test_a_chapter_that_is_no_xml_is_a_web_page():
    assert book(**{"O/b.xhtml": "<p>甲 & 乙<br>丙"}).text.startswith("甲 & 乙\n丙\n")


def test_a_locked_or_broken_book_says_so():
    assert book(**{"META-INF/encryption.xml": '<e><CipherReference URI="O/b.xhtml"/></e>'}).reason == "encrypted"
    assert book(**{"META-INF/container.xml": "<container/>"}).reason == "corrupt"
