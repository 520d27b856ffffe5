"""A LaTeX file as the blocks that it would print, with its formulas left in TeX."""

import re
from collections import Counter
from dataclasses import dataclass

from kesou.transforms.reading.blocks import (
    UNREAD_OBJECT,
    UNREAD_PICTURE,
    Blank,
    Block,
    BlockType,
    Formula,
    Inline,
    Style,
    Unread,
)
from kesou.transforms.reading.document import Document
from kesou.transforms.reading.formulas import formula
from kesou.transforms.reading.latex import vocabulary as known
from kesou.transforms.reading.latex.macros import END, Tokens, source_of
from kesou.transforms.reading.latex.paragraph import OpenCell, Paragraph
from kesou.transforms.reading.office.numbering import format_number
from kesou.transforms.text.problem_patterns import OPTION_LETTERS
from kesou.user_files import decode

# These are put among the tokens, and no token of a file is like them.
_END_HEADING, _END_AUTHOR, _END_STYLE = "end of heading", "end of author", "end of style"
_LENGTH = re.compile(r"[\d.]+(?:cm|mm|pt|em|ex|in)")
_CLOSERS = {"$": "$", "\\(": "\\)", "\\[": "\\]"}
_BUILT_IN = {*known.ITEMS, *known.HEADINGS, *known.SILENT_ARGUMENTS, "\\begin", "\\end", "\\maketitle"}
_VERBATIM = re.compile(r"\\begin\{(\w+)\*?\}(?:\[.*?\])?(?:\{\w*\})?(.*?)(?:\\end\{\1\*?\})?", re.S)
_UNNUMBERED = re.compile(r"\\(?:label|tag\*?) ?\{[^{}]*\}|\\(?:nonumber|notag)\b")
_ONLY_SPACE = re.compile(r"(?:[\s~{}]|\\[ ,;]|\\q?quad|\\(?:hspace|h?phantom)\*?\{[^{}]*\}|\\makebox(?:\[[^]]*\])*)*")
_NUMERAL = re.compile("|".join(known.NUMERALS))
_COUNTER = re.compile(rf"\\({'|'.join(known.COUNTER_STYLES)})(?:\*|\{{\w+\}})")


@dataclass
class _List:
    label: str  # of the first item
    count: int = 0


def read_tex(body: bytes) -> Document:
    source = re.sub("\r\n?", "\n", decode(body))
    reader = _Reader(Tokens(source, _BUILT_IN), has_preamble="\\begin{document}" in source)
    reader.read()
    reader.document.set_blocks(reader.blocks)
    return reader.document


class _Reader:
    def __init__(self, tokens: Tokens, has_preamble: bool) -> None:
        self.tokens = tokens
        self.document = Document()
        self.blocks: list[Block] = []
        self.paragraph = Paragraph()
        self.styles = [Style.PLAIN]  # of the commands whose arguments are open
        self.covered: dict[int, int] = {}
        self.label = ""  # waits for the next text
        self.in_preamble = has_preamble
        self.is_title = False
        self.lists: list[_List] = []
        self.last_counts: dict[int, int] = {}  # by depth, for lists that resume
        self.captions, self.counts = dict(known.CAPTIONED), Counter[str]()
        self.enumerations = list(known.ENUMERATIONS)
        self.tables = 0
        self.slide: int | None = None

    def read(self) -> None:
        while (token := self.tokens.take()) != END:
            if token in _CLOSERS:
                self._formula(_CLOSERS[token], is_doubled=token == "$" and self.tokens.skip("$"))
            elif token in known.SYMBOLS:
                self._write(known.SYMBOLS[token])
            elif token.startswith("\\"):
                self._command(token)
            elif token.isspace():
                self._break() if token.count("\n") > 1 else self.paragraph.space()
            elif token == "&":
                self.paragraph.cells.append(OpenCell())
            elif token == _END_STYLE:
                self.styles = self.styles[:-1] or self.styles
            elif token == _END_HEADING:
                self._close("heading")
            elif token == _END_AUTHOR:
                self.document.author = self.paragraph.block("paragraph", None, {}).text or None
                self._close()
            elif token not in "{}":
                self._write(token)
        self._close()

    def _write(self, piece: Inline) -> None:
        if piece == " ":
            self.paragraph.space()
        elif piece:
            if self.label and not self.in_preamble:
                self.paragraph.write(f"{self.label} ")
                self.label = ""
            self.paragraph.write(piece, self.styles[-1])

    def _break(self) -> None:
        self.paragraph.space() if self.tables else self._close()

    def _close(self, kind: BlockType = "paragraph") -> None:
        block, self.paragraph = self.paragraph.block(kind, self.slide, self.covered), Paragraph()
        if self.is_title and kind == "heading":
            self.document.title, self.is_title = block.text, False
        elif self.in_preamble:
            return
        if block.text:
            self.blocks.append(block)

    def _command(self, name: str) -> None:
        tokens = self.tokens
        if name == "\\begin":
            self._begin(tokens.word())
        elif name == "\\end":
            self._end(tokens.word())
        elif name.startswith("\\begin{"):
            self._close()
            if (code := _VERBATIM.fullmatch(name)) and code[1] != "comment":
                self.blocks += (Block(line.strip(), page=self.slide) for line in code[2].split("\n"))
        elif re.match(r"\\verb\W", name):
            self._write(name.removeprefix("\\verb").removeprefix("*")[1:-1])
        elif name == "\\\\":
            tokens.option()
            self.paragraph.space() if self.is_title else self._close()
        elif name in known.BREAKS:
            self._break()
        elif name in known.ITEMS and self.lists:
            self._item(name)
        elif name in known.HEADINGS or name in ("\\part", "\\author"):
            self._close()
            tokens.skip("*")
            tokens.option()
            self.is_title = name == "\\title"
            tokens.put_back([*tokens.argument(), _END_AUTHOR if name == "\\author" else _END_HEADING])
        elif name in known.SILENT_ARGUMENTS:
            for _ in range(known.SILENT_ARGUMENTS[name]):
                tokens.skip("*")
                tokens.option()
                tokens.argument()
            self._write(known.IN_PLACE.get(name, ""))
        elif name in known.SKIPS:
            length = ""
            while not re.search("[a-z]{2}", length) and re.fullmatch(r"[-=.\w\s]", token := tokens.take()):
                length += token
            tokens.put_back([] if re.search("[a-z]{2}", length) else [token])
        else:
            self._other_command(name)

    def _other_command(self, name: str) -> None:
        tokens = self.tokens
        if name == "\\newtheorem":
            environment, _, caption, _ = tokens.word(), tokens.option(), tokens.word(), tokens.option()
            self.captions[environment] = re.sub(r"\\[a-zA-Z]+|[{}]", "", caption) + "{}"
        elif name == "\\setcounter":
            counter, value = tokens.word(), tokens.word()
            if re.fullmatch(r"\d{1,4}", value):
                self.counts[counter] = int(value)
                if self.lists and counter.startswith(("enum", "question")):
                    self.lists[-1].count = int(value)
        elif name in ("\\input", "\\include", "\\subfile"):
            tokens.argument()
            self._write(Unread(UNREAD_OBJECT))
        elif name == "\\ensuremath":
            tokens.put_back(["\\(", *tokens.argument(), "\\)"])
        elif name == "\\iffalse":
            tokens.until("\\fi")
        elif name == "\\setlist":
            kind, _, level = "".join(tokens.option() or ()).replace(" ", "").partition(",")
            if (label := _stated_label(tokens.word())) and kind == "enumerate" and level in ("", "1", "2", "3", "4"):
                self.enumerations[int(level or 1) - 1] = label
        elif name == "\\key":
            tokens.put_back(["（", *tokens.argument(), "）"])
        elif name == "\\paren":
            tokens.put_back(["（", *(tokens.option() or ["\\answerspace"]), "）"])
        elif name == "\\fillin":
            self._styled(Style.UNDERLINE, tokens.option() or [])
        elif name in known.STYLES:
            tokens.skip("*")
            tokens.option()
            self._styled(known.STYLES[name], tokens.argument())
        elif name in ("\\multicolumn", "\\multirow"):
            tokens.option()
            count, _ = tokens.word(), tokens.argument()
            span = int(count) if re.fullmatch(r"[1-9]\d?", count) else 1
            setattr(self.paragraph.cells[-1], "rows" if name == "\\multirow" else "columns", span)
        elif name[1:].isalpha():
            tokens.skip("*")
            if name.endswith("box"):
                tokens.option()
                tokens.option()
            groups: list[list[str]] = []
            while len(groups) < len(OPTION_LETTERS) and tokens.follows("{"):
                groups.append(tokens.argument())
            # Every school has a macro of its own that lays out four options.
            are_options = len(groups) == 4 or (len(groups) > 1 and "choice" in name)
            labels = [["\\par", f"{label}. "] if are_options else [] for label in OPTION_LETTERS[: len(groups)]]
            tokens.put_back([token for label, group in zip(labels, groups, strict=True) for token in (*label, *group)])

    def _styled(self, style: Style, argument: list[str]) -> None:
        """An underline under nothing but space is a blank."""
        if style in (Style.UNDERLINE, Style.DOUBLE) and _ONLY_SPACE.fullmatch("".join(argument)):
            self._write(Blank())
        else:
            self.styles.append(self.styles[-1] | style)
            self.tokens.put_back([*argument, _END_STYLE])

    def _formula(self, closer: str, is_doubled: bool = False, environment: str = "") -> None:
        pieces, depth = [], 0
        while (token := self.tokens.take()) != END and (token != closer or depth > 0):
            if token == "\\end" and environment:
                if (name := self.tokens.word()) == environment:
                    break
                token = f"\\end{{{name}}}"
            # A formula ends with its paragraph, so one missing dollar sign spoils no more than that.
            elif token in (_END_HEADING, _END_AUTHOR, _END_STYLE, "\\item") or (
                token.isspace() and token.count("\n") > 1
            ):
                self.tokens.put_back([token])
                break
            depth += (token == "{") - (token == "}")
            # Dollar signs within \text would end the stored formula.
            if token not in ("$", "\\ensuremath"):
                pieces.append(token)
        if is_doubled:
            self.tokens.skip("$")
        tex = _UNNUMBERED.sub("", source_of(pieces))
        is_aligned = environment.startswith(("align", "flalign", "eqnarray", "gather", "multline"))
        if delimited := formula(f"\\begin{{aligned}}{tex}\\end{{aligned}}" if is_aligned else tex):
            self._write(Formula(delimited[1:-1]))

    def _begin(self, environment: str) -> None:
        tokens, name = self.tokens, environment.rstrip("*")
        if name in known.FORMULAS:
            self._formula(END, environment=environment)
            return
        self._break()
        if name == "document":
            self.in_preamble = False
        elif name in known.DRAWINGS:
            while tokens.until("\\end") and tokens.word() != environment:
                pass
            self._write(Unread(UNREAD_PICTURE))
            self._break()
        elif name in known.LISTS:
            self._open_list(name)
        elif name in self.captions:
            tokens.option()
            if tokens.follows("{") and not _LENGTH.fullmatch("".join(opening := tokens.argument())):  # room to write in
                tokens.put_back(opening)
            counter = "question" if name == "problem" else name  # exam-zh numbers both in one series
            self.counts[counter] += 1
            self.label = f"{self.label} {self.captions[name].format(self.counts[counter])}".strip()
        elif name in tokens.environments:
            tokens.expand(tokens.environments[name][0])
        else:
            tokens.option()
            for _ in range(known.TABLES.get(environment) or known.BOXES.get(name, 0)):
                tokens.argument()
            self.tables += environment in known.TABLES
            if name == "frame":
                self.slide = (self.slide or 0) + 1
                tokens.put_back(["\\frametitle"] if tokens.follows("{") else [])

    def _end(self, environment: str) -> None:
        self.tables -= bool(self.tables) and environment in known.TABLES
        self._break()
        if environment == "document":
            self.in_preamble = True
        elif environment in known.LISTS and self.lists:
            self.last_counts[len(self.lists)] = self.lists.pop().count
        elif environment in self.tokens.environments and environment not in self.captions:
            self.tokens.expand(self.tokens.environments[environment][1])

    def _open_list(self, name: str) -> None:
        options = "".join(self.tokens.option() or ())
        if name == "tasks" and self.tokens.skip("("):
            self.tokens.until(")")
        depth = sum(bool(outer.label) for outer in self.lists)
        usual = self.enumerations[min(depth, 3)] if (own := known.LISTS[name]) is None else own
        label = _stated_label(options) or usual
        start = re.search(r"start\s*=\s*(\d{1,4})", options)
        # Chinese papers number on through their sections.
        resumed = self.last_counts.get(len(self.lists), 0) if "resume" in options or name == "questions" else 0
        self.lists.append(_List(label, int(start[1]) - 1 if start else resumed))

    def _item(self, name: str) -> None:
        self._close()
        # The option of \item is its label, and that of \question or \part its points.
        if (option := self.tokens.option()) is not None and name == "\\item":
            self.tokens.put_back([*option, " "])
            return
        innermost = self.lists[-1]
        innermost.count += 1
        label = _NUMERAL.sub(lambda first: format_number(innermost.count, known.NUMERALS[first[0]]), innermost.label, 1)
        self.label = f"{self.label} {label}".strip()


def _stated_label(options: str) -> str:
    """enumitem takes label=(\\arabic*), and the enumerate package (1)."""
    stated = re.search(r"label\s*=([^,]*)", options) or re.fullmatch(r"(\W*[1aAiI]\W*)", options)
    label = _COUNTER.sub(lambda counter: known.COUNTER_STYLES[counter[1]], stated[1] if stated else "")
    return re.sub(r"\\[a-zA-Z]+|[{}\s]", "", label)
