"""What the commands and environments of LaTeX, and of the classes that papers are set in, do to the text."""

from kesou.transforms.reading.blocks import UNREAD_PICTURE, Blank, Inline, Space, Style, Unread


def _commands(names: str) -> list[str]:
    return [f"\\{name}" for name in names.split()]


SYMBOLS: dict[str, Inline] = {
    **{f"\\{sign}": sign for sign in "%&#_{}"},
    **dict.fromkeys([*_commands("quad qquad hfill enspace , ; :"), "\\ ", "\\\n", "~"], " "),
    **dict.fromkeys(_commands("ldots dots cdots"), "…"),
    "\\$": "＄",  # a plain one would open a formula
    "\\answerspace": Space(),  # what an empty \paren holds
    "\\LaTeX": "LaTeX",
    "\\TeX": "TeX",
    "\\textbackslash": "\\",
    "\\textdegree": "°",
    "\\textcelsius": "℃",
}
BREAKS = _commands("par newline newpage clearpage medskip bigskip smallskip")
HEADINGS = _commands("chapter section subsection subsubsection frametitle group title")
# How many of each command's arguments show nothing. What follows them is text.
SILENT_ARGUMENTS = {
    **dict.fromkeys(
        _commands(
            "documentclass usepackage RequirePackage label ref eqref pageref cite vspace hspace includegraphics color "
            "textcolor colorbox href pagestyle thispagestyle pagenumbering geometry hypersetup ctexset examsetup "
            "zihao linespread phantom hphantom vphantom cline cmidrule rowcolor cellcolor bibliography index "
            "bibliographystyle usetikzlibrary tikzset graphicspath raisebox scalebox rotatebox parbox "
            "fancyhead fancyfoot lhead chead rhead lfoot cfoot rfoot usetheme CJKfamily stepcounter date"
        ),
        1,
    ),
    **dict.fromkeys(_commands("setlength addtolength addtocounter fontsize rule resizebox let score"), 2),
    **dict.fromkeys(_commands("definecolor addcontentsline header footer"), 3),
}
# What some of those leave in their place. A picture is in a file of its own.
IN_PLACE: dict[str, Inline] = {"\\hspace": " ", "\\rule": Blank(), "\\includegraphics": Unread(UNREAD_PICTURE)}
STYLES = {
    command: style
    for style, names in {
        Style.BOLD: "textbf",
        Style.ITALIC: "textit textsl emph",
        Style.UNDERLINE: "underline uline CJKunderline",
        Style.DOUBLE: "uuline CJKunderdblline",
        Style.WAVY: "uwave CJKunderwave",
        Style.DOTS: "CJKunderdot dotuline",
        Style.STRIKE: "sout CJKsout",
        Style.SUPERSCRIPT: "textsuperscript",
        Style.SUBSCRIPT: "textsubscript",
    }.items()
    for command in _commands(names)
}
# Followed by a length without braces.
SKIPS = _commands("vskip hskip kern parindent parskip itemsep baselineskip")

FORMULAS = {"equation", "align", "alignat", "flalign", "gather", "multline", "eqnarray", "displaymath", "math"}
DRAWINGS = {"tikzpicture", "picture", "pspicture", "circuitikz", "asy"}
# With the number of arguments that only lay them out.
TABLES = {"tabular": 1, "longtable": 1, "tblr": 1, "tabularx": 2, "tabular*": 2}
BOXES = {"minipage": 1, "multicols": 1, "spacing": 1, "column": 1, "wrapfigure": 2, "CJK": 2, "thebibliography": 1}

ITEMS = _commands("item question subquestion part subpart choice CorrectChoice correctchoice task")
# The label of each kind of list, written as its first item's. Nested `enumerate`s take theirs in turn.
ENUMERATIONS = ("1.", "(a)", "i.", "A.")
LISTS: dict[str, str | None] = {
    **dict.fromkeys(("enumerate", "compactenum")),
    **dict.fromkeys(("itemize", "description", "compactitem"), ""),
    **dict.fromkeys(("choices", "oneparchoices", "checkboxes", "oneparcheckboxes", "tasks"), "A."),
    "questions": "1.",
    "parts": "(1)",
    "subquestions": "(1)",
    "subparts": "(i)",
}
NUMERALS = {"1": "decimal", "a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
NUMERALS["一"] = "chineseCounting"
COUNTER_STYLES = {"arabic": "1", "alph": "a", "Alph": "A", "roman": "i", "Roman": "I", "chinese": "一", "zhnum": "一"}
# Environments that open with a word. {} is their number.
CAPTIONED = {
    **dict.fromkeys(("question", "problem"), "{}."),
    **dict.fromkeys(("solution", "solutionorbox", "solutionorlines", "analysis"), "【解析】"),
    "answer": "【答案】",
    "proof": "证明：",
    "example": "例{}",
    "exercise": "练习{}",
    "theorem": "定理{}",
    "definition": "定义{}",
}
