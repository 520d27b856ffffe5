import base64
import gzip
import random
import re
import struct
from email.message import EmailMessage

import pytest

from kesou.storage.reasons import Reason
from kesou.transforms.reading.blocks import (
    UNREAD_CHARACTER,
    UNREAD_FORMULA,
    UNREAD_OBJECT,
    UNREAD_PAGE,
    UNREAD_PICTURE,
    Blank,
    Cell,
    Crop,
    Run,
    Space,
    Style,
    Tab,
)
from kesou.transforms.reading.extract import read_document
from kesou.transforms.reading.office.compound_file import open_compound_file, with_one_stream
from kesou.transforms.reading.office.numbering import format_number
from kesou.transforms.reading.office.office_file import read_office
from support.office_files import (
    NAMESPACES,
    Mtef,
    compound_file,
    equation_object,
    equation_picture,
    png,
    saved_by_libreoffice,
    text_of,
    wmf,
    word_file,
    word_parts,
    xml,
)
from support.sample_files import doc_file, xls_file, xlsx_file
from support.word_sample import (
    BODY,
    CHANGE,
    LOWERED,
    OMML,
    PARTS,
    PIECES,
    RAISED,
    STYLED,
    TEXT,
    drawing,
    embedded,
    field,
    paragraph,
    picture,
    ruby,
    run,
    table,
    text_box,
)

SAMPLE = word_file(BODY, **PARTS)
MTEF = Mtef()
HALF = MTEF.equation(MTEF.template(11, 0, "1", "2"))
HALF_TEX = r"$\frac{1}{2}$"


def shown(*runs, **parts):
    return text_of(word_file(paragraph(*runs), **PARTS | parts))


def blocks(body):
    document = read_office(body)
    return document.blocks()


def flat_package():
    def part(name, content):
        if isinstance(content, str):
            return f'<pkg:part pkg:name="/{name}"><pkg:xmlData>{content}</pkg:xmlData></pkg:part>'
        data = base64.b64encode(content).decode()
        return f'<pkg:part pkg:name="/{name}"><pkg:binaryData>{data}</pkg:binaryData></pkg:part>'

    parts = "".join(part(*item) for item in word_parts(BODY, **PARTS).items())
    namespace = "http://schemas.microsoft.com/office/2006/xmlPackage"
    return f'<?xml version="1.0"?>\n<pkg:package xmlns:pkg="{namespace}">{parts}</pkg:package>'.encode()


@pytest.mark.parametrize(
    ("make", "filetype"),
    [
        (lambda: SAMPLE, "docx"),
        (lambda: b"\r\n" + SAMPLE, "docx"),
        (flat_package, "docx"),
        (lambda: saved_by_libreoffice("doc"), "doc"),
        (lambda: saved_by_libreoffice("doc")[:-4], "doc"),
        (lambda: b"\xef\xbb\xbf\n" + saved_by_libreoffice("doc"), "doc"),
        (lambda: saved_by_libreoffice("rtf"), "doc"),
    ],
    ids=["docx", "stray line break", "flat", "doc", "short last sector", "stray mark", "rtf"],
)
def test_the_text_is_what_word_shows_in_every_format(make, filetype):
    document = read_document(make(), "", "file:///drive/a.wps", origin="import")
    assert (document.filetype, document.text, document.unread) == (filetype, TEXT, 0)
    assert [span.type for span in document.spans].count("picture") == 1


@pytest.mark.parametrize("suffix", ["docx", "doc", "rtf"])
def test_the_blocks_keep_what_the_text_does_not_show(suffix):
    body = word_file(STYLED, **PARTS) if suffix == "docx" else saved_by_libreoffice(f"styled.{suffix}")
    styled, ruled, figure, first, second, other = blocks(body)
    assert styled.content == (
        *(Run("粗", Style.BOLD), Run("v", Style.ITALIC), Run("点", Style.DOTS), Run("直 线", Style.UNDERLINE)),
        *(
            Run("浪", Style.WAVY),
            Run("双", Style.DOUBLE),
            Run("删", Style.STRIKE),
            Run("框", Style.BOXED),
            "（",
            Space(2),
            "）",
        ),
    )
    assert (styled.indent, ruled.content, ruled.text) == (2, ("甲", Tab(), "答", Blank()), "甲\t答____")
    [shown] = figure.pictures
    assert (shown.width, shown.height, figure.align) == (pytest.approx(100, abs=1), pytest.approx(100, abs=1), "center")
    assert shown.crop == pytest.approx(Crop(0.25, 0, 0, 0.5), abs=0.02)
    assert first.cells == (Cell(("物质",), rows=2), Cell(("性质",), columns=2))
    assert second.cells == (Cell(rows=0), Cell(("色",)), Cell(("味",)))
    assert [row.opens_table for row in (first, second, other)] == [False, False, True]


def test_the_sealed_margin_and_adverts_are_left_out():
    margin = (text_box("学校____班级____姓名____"), text_box("……密……封……线……内……不……要……答……题"))
    assert (
        shown(*(f"<w:r>{box}</w:r>" for box in margin), "3．求值。", run("菁优网", "<w:b/>"), "版权所有") == "3．求值。"
    )
    assert shown(f"<w:r>{text_box('密封线是什么？')}</w:r>") == "密封线是什么？"


def test_a_group_gives_all_its_text_boxes_and_equations():
    shapes = "".join(f'<v:shape id="{name}"><v:imagedata r:id="image1"/></v:shape>' for name in "ab")
    box = text_box("两边同时乘以它的倒数，可以得到").removeprefix("<w:pict>").removesuffix("</w:pict>")
    links = "".join(f'<o:OLEObject ProgID="Equation.3" ShapeID="{name}" r:id="{name}"/>' for name in "ba")
    group = f"<w:r><w:pict><v:group>{box}{shapes}</v:group>{links}</w:pict></w:r>"
    text = shown(group, a=equation_object(HALF), b=PARTS["oleObject1"])
    assert text.split("\n") == ["两边同时乘以它的倒数，可以得到", HALF_TEX, r"$\frac{1}{x}$"]


def test_an_equation_shows_neither_its_hidden_nor_its_deleted_parts():
    def part(text, properties=""):
        return f"<m:r><w:rPr>{properties}</w:rPr><m:t>{text}</m:t></m:r>"

    above, below = (f"<w:del {CHANGE}>{part(digit)}</w:del>" for digit in "12")
    gone = f"<m:fPr><m:ctrlPr><w:del {CHANGE}><w:rPr/></w:del></m:ctrlPr></m:fPr>"
    fraction = f"<m:f>{gone}<m:num>{above}</m:num><m:den>{below}</m:den></m:f>"
    arrow = '<m:groupChrPr><m:chr m:val="⇔"/><m:vertJc m:val="bot"/></m:groupChrPr>'
    equation = (
        f"{part('x')}{part('秘密', '<w:vanish/>')}{fraction}<m:groupChr>{arrow}<m:e>{part('a')}</m:e></m:groupChr>"
    )
    document = read_office(word_file(paragraph(f"<m:oMath>{equation}</m:oMath>", field(r"eq \r(3;x)"))))
    assert document.text == r"$x\xLeftrightarrow{a}$$\sqrt[3]{x}$"
    assert "秘密" in document.unshown_text


def test_pieces_read_the_same_in_any_order_and_however_their_runs_are_split():
    generator = random.Random(5)
    free = [(body, text) for body, text in PIECES if not re.search("numPr|Step|footnote", body)]

    def split(found):
        cut = generator.randint(0, len(found[2]))
        return run(found[2][:cut], found[1]) + "<w:proofErr/>" + run(found[2][cut:], found[1])

    for _ in range(20):
        chosen = generator.choices(free, k=8)
        body = re.sub(run("([^<]*)", "((?:<[^>]*/>)*)"), split, "".join(body for body, _ in chosen))
        assert text_of(word_file(body, **PARTS)) == "\n".join(text for _, text in chosen)


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("chineseCountingThousand", {10: "十", 21: "二十一", 105: "一百零五", 1010: "一千零一十"}),
        ("chineseCounting", {12: "十二", 105: "一〇五"}),
        ("chineseLegalSimplified", {12: "壹拾贰"}),
        ("ideographTraditional", {3: "丙", 11: "11"}),
        ("ideographZodiacTraditional", {11: "甲戌"}),
        ("ideographEnclosedCircle", {2: "㈡"}),
        ("decimalEnclosedParen", {20: "⒇", 21: "21"}),
        ("lowerRoman", {49: "xlix"}),
        ("upperLetter", {28: "BB", 0: "0", 10**9: "1000000000"}),
    ],
)
def test_number_formats(name, numbers):
    assert {number: format_number(number, name) for number in numbers} == numbers


def test_fields():
    assert (
        shown("比较", field(r" eq \f(v", run("2", RAISED), ",R", run("1", LOWERED), ")"))
        == r"比较$\frac{v^{2}}{R_{1}}$"
    )
    assert shown(field(r"eq \r(", field(r"eq \f(1,2)"), ")")) == r"$\sqrt{\frac{1}{2}}$"
    bracket = '<w:r><w:sym w:font="Symbol" w:char="F029"/></w:r>'
    assert shown(field(r"eq \f(1", bracket, ",2)")) == r"$\frac{1)}{2}$"
    assert shown(field(r"= 2 \* GB3"), field(r'SYMBOL 112 \f "Symbol"'), field("AUTONUM"), field("XE 索引")) == "②π1."
    assert shown(r'<w:fldSimple w:instr="eq \f(1,2)"/>') == HALF_TEX
    unended = paragraph('<w:r><w:fldChar w:fldCharType="begin"/><w:instrText>PAGE</w:instrText></w:r>')
    assert text_of(word_file(unended + paragraph("下一段"))) == "下一段"
    box = "<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>"
    assert shown(field("FORMCHECKBOX").replace('"begin"/>', f'"begin">{box}</w:fldChar>')) == "☒"


def test_readings_follow_their_phrase():
    second = field(r'EQ \* jc2 \* "Font:宋体" \* hps10 \o\ad(\s\up 9(yè),夜)')
    assert shown(ruby("静", "jìng"), second, "思") == "静夜(jìng yè)思"


def test_moved_text_and_deleted_rows_and_marks():
    moved = paragraph(
        f"<w:moveFrom {CHANGE}>{run('旧')}</w:moveFrom>", "前", properties=f"<w:rPr><w:del {CHANGE}/></w:rPr>"
    )
    rows = table(["删"], ["留"]).replace("<w:tr>", f"<w:tr><w:trPr><w:del {CHANGE}/></w:trPr>", 1)
    assert text_of(word_file(moved + paragraph(f"<w:moveTo {CHANGE}>{run('新')}</w:moveTo>") + rows)) == "前新\n留"


def test_a_text_box_with_a_fallback_is_read_once():
    content = f"<w:txbxContent>{paragraph('框')}</w:txbxContent>"
    shape = f"<w:drawing><wps:wsp><wps:txbx>{content}</wps:txbx></wps:wsp></w:drawing>"
    choices = f'<mc:Choice Requires="wps">{shape}</mc:Choice><mc:Fallback>{text_box("框")}</mc:Fallback>'
    assert shown(f"<w:r><mc:AlternateContent>{choices}</mc:AlternateContent></w:r>") == "框"


def test_smartart_comments_and_imported_chunks():
    points = "".join(f"<dgm:pt><dgm:t><a:p><a:r><a:t>{text}</a:t></a:r></a:p></dgm:t></dgm:pt>" for text in "蒸凝")
    assert shown(drawing('<dgm:relIds r:dm="data"/>', "diagram"), data=xml("dgm:dataModel", points)) == "蒸\n凝"
    comments = xml("w:comments", f'<w:comment w:id="0">{paragraph("选B")}</w:comment>')
    assert shown("第1题", '<w:r><w:commentReference w:id="0"/></w:r>', comments=comments) == "第1题\n选B"
    chunks = {"a": b"<html><p>10<sup>3</sup></p>", "b": word_file(paragraph("附页")), "c": bytes(99)}
    body = "".join(f'<w:altChunk r:id="{name}"/>' for name in chunks)
    assert text_of(word_file(body, **chunks)) == f"10^3\n附页\n{UNREAD_OBJECT}"


def test_a_lesson_plan_in_a_table_keeps_its_paragraphs():
    steps = [f"{number}．{'观察并记录。' * 8}" for number in (1, 2, 3)]
    read = blocks(word_file(table(["课题", "浮力"], ["过程", "".join(map(paragraph, steps))])))
    assert [(block.text, block.type) for block in read] == [
        ("课题\t浮力", "row"),
        *((text, "paragraph") for text in ("过程", *steps)),
    ]


def test_pages_are_given_only_where_word_recorded_them():
    rendered, typed = "<w:r><w:lastRenderedPageBreak/></w:r>", '<w:r><w:br w:type="page"/></w:r>'
    split_row = table([paragraph("丙", rendered, "丁"), paragraph("戊", rendered, "己")])
    body = paragraph("甲", typed) + paragraph(rendered, "乙") + split_row + paragraph("庚")
    assert [block.page for block in blocks(word_file(body))] == [1, 2, 2, 3]
    assert [block.page for block in blocks(word_file(paragraph("甲", typed, "乙")))] == [None, None]


def test_formulas_stand_in_their_place():
    assert shown("设", embedded("oleObject1"), "为", OMML, "2") == r"设$\frac{1}{x}$为$\dot{x}+y$ 2"
    assert shown("设", picture("image2"), image2=equation_picture(HALF, chunk=9)) == f"设{HALF_TEX}"
    assert shown(embedded("lost", preview="image2"), image2=gzip.compress(equation_picture(HALF)), lost=b"") == HALF_TEX
    kept = xml("w:wordDocument", OMML).replace("<", "&lt;").replace('"', "&quot;")
    assert shown(f'<w:r><w:pict><v:shape equationxml="{kept}"/></w:pict></w:r>') == r"$\dot{x}+y$"


def test_a_word_that_is_drawn_as_a_picture_is_read():
    font = struct.pack("<13xB4x", 134) + "宋体\0".encode("gbk")
    word = wmf((0x2FB, font), (0x12D, bytes(2)), (0xA32, struct.pack("<4xH2x", 2) + "的".encode("gbk")))
    assert shown("药物", picture("image2", 12), "结构", image2=word) == "药物的结构"


def test_embedded_documents_are_read():
    word, sheet = doc_file("内嵌的题目"), xlsx_file([["x", 1]])
    assert (
        shown(embedded("a", "Word.Document.8"), embedded("b", "Excel.Sheet.12"), a=word, b=sheet) == "内嵌的题目\nx\t1"
    )


def test_an_old_workbook_is_read_from_the_storage_that_a_doc_file_keeps_it_in():
    stream = open_compound_file(xls_file("周次")).stream("Workbook")
    for padding in (0, 64_000, 65_024, 200_000):
        assert text_of(with_one_stream("Workbook", stream + bytes(padding))) == "周次"


def test_scans_under_a_title_wait_for_ocr_on_their_own_pages():
    scan, turn = png() + bytes(20_000), "<w:r><w:lastRenderedPageBreak/></w:r>"
    pages = paragraph("期中试卷") + paragraph(picture("image1")) + paragraph(turn, picture("image2"), "如图。" * 20)
    document = read_office(word_file(pages, image1=scan, image2=scan + b"2"))
    blocks = document.blocks()
    assert [block.page for block in blocks if block.text == UNREAD_PAGE] == [1]


def test_what_cannot_be_read_is_marked_and_counted():
    runs = ["甲", embedded("a"), embedded("b", "ChemDraw.Document"), "\ue123", picture("image1", 14), picture("gone")]
    body = word_file(paragraph(*runs), **PARTS, a=equation_object(HALF[:-6]), b=compound_file({"CONTENTS": b"1"}))
    document = read_office(body)
    assert document.text == f"甲{UNREAD_FORMULA}{UNREAD_OBJECT}{UNREAD_CHARACTER}{UNREAD_PICTURE * 2}"
    assert document.unread == 5


def test_a_figure_is_marked_only_inside_a_sentence():
    assert shown("D为", picture("image1"), "，E为", picture("image1")) == f"D为{UNREAD_PICTURE}，E为{UNREAD_PICTURE}"
    assert shown("如图。", picture("image1"), " ", picture("image1")) == "如图。"
    assert shown(picture("image1", 14), "的值是多少") == f"{UNREAD_PICTURE}的值是多少"
    assert shown(picture("image1", 14), "1．计算") == "1．计算"
    assert text_of(word_file(table(["图像", paragraph(picture("image1"))]), **PARTS)) == f"图像\t{UNREAD_PICTURE}"


def test_sheets_that_differ_only_in_an_unread_object_differ():
    sheets = (
        word_file(paragraph("如图", embedded("a")), **PARTS, a=compound_file({"X": data})) for data in (b"1", b"2")
    )
    first, second = map(blocks, sheets)
    assert first[0].text == second[0].text
    assert first[0].pictures[0].name != second[0].pictures[0].name


def test_word_2003_xml():
    data = base64.b64encode(gzip.compress(equation_picture(HALF))).decode()
    image = f'<w:binData w:name="wordml://1.wmz">{data}</w:binData>'
    shape = f'<w:r><w:pict>{image}<v:shape><v:imagedata src="wordml://1.wmz"/></v:shape></w:pict></w:r>'
    level = '<w:lvl w:ilvl="0"><w:start w:val="3"/><w:nfc w:val="37"/><w:lvlText w:val="%1、"/></w:lvl>'
    use = '<w:list w:ilfo="1"><w:ilst w:val="0"/></w:list>'
    lists = f'<w:lists><w:listDef w:listDefId="0">{level}</w:listDef>{use}</w:lists>'
    item = paragraph("求", shape, properties='<w:listPr><w:ilvl w:val="0"/><w:ilfo w:val="1"/></w:listPr>')
    namespaces = NAMESPACES.replace(
        "openxmlformats.org/wordprocessingml/2006/main", "microsoft.com/office/word/2003/wordml"
    )
    body = f'<?xml version="1.0"?><w:wordDocument {namespaces}>{lists}<w:body>{item}</w:body></w:wordDocument>'
    document = read_document(body.encode(), "", "http://a.test/a.doc")
    assert (document.filetype, document.text) == ("doc", f"三、 求{HALF_TEX}")


def test_a_single_file_web_page():
    mark = "<span style='mso-element:field-{}'></span>".format
    page = f"""<html><body><h1>分数的\r\n意义</h1><p>比较<!--[if gte vml 1]><v:shape><v:imagedata src="a.files/1.wmz"/>
        </v:shape><![endif]--><![if !vml]><img src="a.files/2.gif"><![endif]>与<!--[if supportFields]>{mark("begin")}eq
        \\r(2){mark("end")}<![endif]--><img src="a.files/3.png"><table><tr><td>m<sup>2</sup><td>
        <span style="font-family:Symbol">p</span></table>"""
    message = EmailMessage()
    message.set_content(page, "html", "gb2312", "quoted-printable")
    for name, image in {"1.wmz": gzip.compress(equation_picture(HALF)), "3.png": png()}.items():
        message.add_related(image, "image", name[2:], headers=[f"Content-Location: file:///C:/a.files/{name}"])
    document = read_document(message.as_bytes(), "application/msword", "http://a.test/a.doc")
    assert (document.title, document.text) == ("分数的意义", f"分数的意义\n比较{HALF_TEX}与$\\sqrt{{2}}$\nm^2\tπ")
    assert [span.type for span in document.spans] == ["heading", "paragraph", "picture", "row"]


def test_a_web_page_named_doc_is_read():
    body = "<html xmlns:w='urn:schemas-microsoft-com:office:word'><body><p>浮力</p><p>1．称重</p>".encode("gbk")
    assert read_document(body, "", "file:///drive/a.doc", origin="import").text == "浮力\n1．称重"


def test_rtf_objects_fields_and_code_pages():
    data = equation_object(HALF)
    native = struct.pack("<III", 0x501, 2, 11) + b"Equation.3\0" + struct.pack("<III", 0, 0, len(data)) + data
    body = (
        r"{\rtf1\ansi\ansicpg936{\fonttbl{\f0\fcharset0 Arial;}{\f1\fcharset2 Symbol;}}{\header \'d2\'b3}"
        r"\f0\dbch\'c7" "\r\n"
        r"\'f3\loch\'d7{\f1 p}\uc2\u20540\'d6\'b5{\object{\*\objdata " + native.hex() + r"}{\result x}}"
        r"{\field{\*\fldinst eq \\r(2)}{\fldrslt}}\par}"
    )  # fmt: skip
    assert text_of(body.encode()) == f"求×π值{HALF_TEX}$\\sqrt{{2}}$"


@pytest.mark.parametrize(
    ("at", "value", "reason"),
    [(2, b"\x65\0", Reason.OLD_FORMAT), (10, b"\0\x13", Reason.ENCRYPTED)],
    ids=["old", "encrypted"],
)
def test_a_doc_that_is_not_read_says_why(at, value, reason):
    body = bytearray(doc_file("正文"))
    at += body.index(b"\xec\xa5")
    body[at : at + 2] = value
    assert reason == read_document(bytes(body), "", "http://a.test/a.doc").reason
