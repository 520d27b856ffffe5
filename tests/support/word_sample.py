"""A Word document with one of everything: its XML piece by piece, and the text that each piece shows."""

from support.office_files import Mtef, equation_object, png, xml


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs, properties=""):
    content = "".join(part if part.startswith("<") else run(part) for part in runs)
    return f"<w:p><w:pPr>{properties}</w:pPr>{content}</w:p>"


def field(*code, result=None):
    mark = '<w:r><w:fldChar w:fldCharType="{}"/></w:r>'.format
    runs = "".join(part if part.startswith("<") else run(part).replace("w:t", "w:instrText") for part in code)
    return mark("begin") + runs + (mark("separate") + run(result) if result else "") + mark("end")


def numbered(text, use, depth=0):
    return paragraph(text, properties=f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{use}"/></w:numPr>')


def table(*rows):
    def cell(content):
        width = '<w:tcPr><w:tcW w:w="2000" w:type="dxa"/></w:tcPr>'
        return f"<w:tc>{width}{content if content.startswith('<') else paragraph(content)}</w:tc>"

    grid = '<w:gridCol w:w="2000"/>' * len(rows[0])
    body = "".join(f"<w:tr>{''.join(map(cell, row))}</w:tr>" for row in rows)
    return f"<w:tbl><w:tblGrid>{grid}</w:tblGrid>{body}</w:tbl>"


def picture(identifier, points=100):
    size = f'cx="{points * 12700}" cy="{points * 12700}"'
    image = (
        f'<pic:pic><pic:nvPicPr><pic:cNvPr id="1" name=""/><pic:cNvPicPr/></pic:nvPicPr><pic:blipFill>'
        f'<a:blip r:embed="{identifier}"/></pic:blipFill>'
        f"<pic:spPr><a:xfrm><a:ext {size}/></a:xfrm></pic:spPr></pic:pic>"
    )
    return drawing(image, "picture", size)


def drawing(content, kind, size='cx="900000" cy="900000"'):
    data = f'<a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/{kind}">{content}</a:graphicData>'
    inline = f'<wp:extent {size}/><wp:docPr id="1" name=""/><a:graphic>{data}</a:graphic>'
    return f"<w:r><w:drawing><wp:inline>{inline}</wp:inline></w:drawing></w:r>"


def embedded(identifier, program="Equation.DSMT4", preview="image1"):
    shape = f'<v:shape id="s" style="width:30pt;height:14pt" o:ole=""><v:imagedata r:id="{preview}"/></v:shape>'
    link = f'<o:OLEObject Type="Embed" ProgID="{program}" ShapeID="s" ObjectID="_1" r:id="{identifier}"/>'
    return f"<w:r><w:object>{shape}{link}</w:object></w:r>"


def text_box(text):
    content = f"<v:textbox><w:txbxContent>{paragraph(text)}</w:txbxContent></v:textbox>"
    place = "position:absolute;margin-left:300pt;width:99pt;height:30pt"
    return f'<w:pict><v:rect style="{place}">{content}</v:rect></w:pict>'


def ruby(base, reading):
    return f"<w:r><w:ruby><w:rubyPr/><w:rt>{run(reading)}</w:rt><w:rubyBase>{run(base)}</w:rubyBase></w:ruby></w:r>"


def level(depth, form, text):
    settings = f'<w:start w:val="1"/><w:numFmt w:val="{form}"/><w:lvlText w:val="{text}"/>'
    return f'<w:lvl w:ilvl="{depth}">{settings}</w:lvl>'


def style(name, content, kind="paragraph"):
    return f'<w:style w:type="{kind}" w:styleId="{name.replace(" ", "")}"><w:name w:val="{name}"/>{content}</w:style>'


RAISED, LOWERED = '<w:vertAlign w:val="superscript"/>', '<w:vertAlign w:val="subscript"/>'
CHANGE = 'w:id="1" w:author="A"'
MTEF = Mtef()
PARTS = {
    "styles": xml(
        "w:styles",
        style("heading 1", "")
        + style("Step", '<w:pPr><w:numPr><w:numId w:val="3"/></w:numPr></w:pPr>')
        + style("Substep", '<w:basedOn w:val="Step"/>')
        + style("Power", f"<w:rPr>{RAISED}</w:rPr>", "character"),
    ),
    "numbering": xml(
        "w:numbering",
        '<w:abstractNum w:abstractNumId="0">'
        + level(0, "chineseCountingThousand", "第%1课时")
        + level(1, "chineseCounting", "（%2）")
        + level(2, "decimalEnclosedCircleChinese", "%3")
        + f'</w:abstractNum><w:abstractNum w:abstractNumId="1">{level(0, "upperLetter", "%1.")}</w:abstractNum>'
        + '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
        + '<w:num w:numId="2"><w:abstractNumId w:val="0"/>'
        + '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="11"/></w:lvlOverride></w:num>'
        + '<w:num w:numId="3"><w:abstractNumId w:val="1"/></w:num>',
    ),
    "footnotes": xml(
        "w:footnotes", f'<w:footnote w:id="2">{paragraph("<w:r><w:footnoteRef/></w:r>", "见课本")}</w:footnote>'
    ),
    "header": xml("w:hdr", paragraph("页眉")),
    "image1": png(),
    "oleObject1": equation_object(MTEF.equation(MTEF.template(11, 0, "1", "x"))),
}
OMML = (
    '<m:oMath><m:acc><m:accPr><m:chr m:val="\u0307"/></m:accPr><m:e><m:r><m:t>x</m:t></m:r></m:e></m:acc>'
    "<m:r><m:t>+y</m:t></m:r></m:oMath>"
)
PIECES = [
    (paragraph("分式与根式", properties='<w:pStyle w:val="heading1"/>'), "分式与根式"),
    (
        paragraph(
            "x",
            '<w:r><w:sym w:font="Symbol" w:char="F0A3"/></w:r>',
            "2",
            run("p", '<w:rFonts w:ascii="Symbol" w:hAnsi="Symbol"/>'),
        ),
        "x≤2π",
    ),
    (paragraph("对", '<w:r><w:sym w:font="Wingdings" w:char="F0FC"/></w:r>'), "对✓"),
    (paragraph("k=", "<w:r><w:noBreakHyphen/><w:t>1</w:t><w:softHyphen/><w:t>4</w:t></w:r>"), "k=-14"),
    (paragraph("A．甲", "<w:r><w:tab/><w:tab/></w:r>", "B．乙", "<w:r><w:br/></w:r>", "C．𠮷"), "A．甲\tB．乙\nC．𠮷"),
    (
        paragraph("a", run("n", LOWERED), run("+1", LOWERED), "=10", run("3", '<w:rStyle w:val="Power"/>')),
        "a_{n+1}=10^3",
    ),
    (paragraph("5m", run("2", '<w:position w:val="8"/>'), "的", run("地", '<w:position w:val="8"/>')), "5m^2的地"),
    (paragraph("答：", run("      ", '<w:u w:val="single"/>'), "。"), "答：____。"),
    (paragraph("明", run("暗", "<w:vanish/>"), f"<w:ins {CHANGE}>{run('增')}</w:ins>"), "明增"),
    (paragraph("留", f"<w:del {CHANGE}><w:r><w:delText>删</w:delText></w:r></w:del>"), "留"),
    (paragraph(f"<w:sdt><w:sdtPr/><w:sdtContent>{run('控件')}</w:sdtContent></w:sdt>"), "控件"),
    (paragraph(field('HYPERLINK "http://a.test/"', result="链接")), "链接"),
    (numbered("弧度", 1) + numbered("引入", 1, 1) + numbered("量", 1, 2), "第一课时 弧度\n（一） 引入\n① 量"),
    (numbered("扇形", 1) + numbered("复习", 1, 1) + numbered("总结", 2), "第二课时 扇形\n（一） 复习\n第十一课时 总结"),
    (
        paragraph("称量", properties='<w:pStyle w:val="Step"/>')
        + paragraph("溶解", properties='<w:pStyle w:val="Substep"/>'),
        "A. 称量\nB. 溶解",
    ),
    (paragraph("定理", '<w:r><w:footnoteReference w:id="2"/></w:r>', "成立"), "定理[1]成立\n[1]见课本"),
    (paragraph("正文", f"<w:r>{text_box('提示')}</w:r>", "未完"), "正文未完\n提示"),
    (
        table(["x", "", "2"], ["y", paragraph("上") + paragraph("下"), "4"]) + paragraph("表后"),
        "x\t\t2\ny\t上 下\t4\n表后",
    ),
    (table(["外", table(["内1", "内2"]) + paragraph()]) + paragraph("图", picture("image1")), "外\n内1\t内2\n图"),
    (paragraph("求", OMML, "的值"), r"求$\dot{x}+y$的值"),
]
BODY = (
    "".join(piece for piece, _ in PIECES) + '<w:sectPr><w:headerReference w:type="default" r:id="header"/></w:sectPr>'
)
TEXT = "\n".join(text for _, text in PIECES)


def _cell(text, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{paragraph(text)}</w:tc>"


_ROWS = (
    _cell("物质", '<w:vMerge w:val="restart"/>') + _cell("性质", '<w:gridSpan w:val="2"/>'),
    _cell("", "<w:vMerge/>") + _cell("色") + _cell("味"),
)
_GRID = '<w:gridCol w:w="2000"/>' * 3
# What the plain text does not show.
STYLED = (
    paragraph(
        *(
            run("粗", "<w:b/>"),
            run("v", "<w:i/>"),
            run("点", '<w:em w:val="dot"/>'),
            run("直 线", '<w:u w:val="single"/>'),
        ),
        *(run("浪", '<w:u w:val="wave"/>'), run("双", '<w:u w:val="double"/>'), run("删", "<w:strike/>")),
        *(run("框", '<w:bdr w:val="single" w:sz="4" w:space="0" w:color="000000"/>'), "（    ）"),
        properties='<w:ind w:firstLine="420"/>',
    )
    + paragraph(
        *("甲", "<w:r><w:tab/></w:r>", "答", "<w:r><w:tab/></w:r>"),
        properties='<w:tabs><w:tab w:pos="999" w:val="left"/>'
        '<w:tab w:val="left" w:leader="underscore" w:pos="5000"/></w:tabs>',
    )
    + paragraph(
        picture("image1").replace("</pic:blipFill>", '<a:srcRect l="25000" b="50000"/></pic:blipFill>'),
        properties='<w:jc w:val="center"/>',
    )
    + f"<w:tbl><w:tblGrid>{_GRID}</w:tblGrid>{''.join(f'<w:tr>{row}</w:tr>' for row in _ROWS)}</w:tbl>"
    + paragraph()
    + table(["另", "表"])
    + paragraph()
)
