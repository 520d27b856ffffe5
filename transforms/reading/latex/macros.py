"""TeX source as a stream of tokens, in which the macros of a file or a web page are expanded."""

import re
from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import NamedTuple

from kesou.storage.reasons import Reason
from kesou.transforms.reading.document import UnreadableError

# Macros may give this many tokens, and ten more for each that the file has. One that calls itself gives no end of them.
MIN_EXPANSION_BUDGET = 100_000
END = ""

_TOKEN = re.compile(
    r"\\begin\{(verbatim|lstlisting|minted|comment)\*?\}.*?(?:\\end\{\1\*?\}|\Z)|\\verb\*?([^a-zA-Z\s])[^\n]*?(?:\2|$)"
    r"|%[^\n]*(?:\n[ \t]*(?![ \t]*\n))?|\\(?:[a-zA-Z@]+|.)|#[1-9]|\s+|[^\x00-\x7f\s]+|.",
    re.S | re.M,
)
DEFINERS = re.compile(
    r"\\(?:(?:re)?newcommand|providecommand|DeclareRobustCommand|DeclareMathOperator|[gex]?def)(?![a-zA-Z])"
)
# A macro that measures, branches or draws cannot be followed here.
_PROGRAM = re.compile(r"\\(?:if|set(?:to|length|box)|expandafter|csname|loop|foreach|tikz|\w*@)")


class Macro(NamedTuple):
    arguments: int
    default: list[str] | None  # of its optional first argument
    body: list[str]


def tokens_of(source: str) -> list[str]:
    """Without the comments."""
    return [token[0] for token in _TOKEN.finditer(source) if token[0][0] != "%"]


def source_of(tokens: Iterable[str]) -> str:
    """With a space after a command that a letter follows."""
    pairs = pairwise(["", *tokens])
    return "".join(
        " " * (last[:1] == "\\" and last[1:].isalpha() and token[0].isalpha()) + token for last, token in pairs
    )


class Tokens:
    def __init__(self, source: str, built_in: Collection[str] = (), budget: int = MIN_EXPANSION_BUDGET) -> None:
        """The commands in `built_in` keep their meaning however the file defines them."""
        self._pending = tokens_of(source)[::-1]
        self._budget = budget + 10 * len(self._pending)
        self._built_in = built_in
        self.macros: dict[str, Macro] = {}
        self.environments: dict[str, tuple[Macro, Macro]] = {}

    def take(self) -> str:
        """The next token that is no macro or definition; `END` after the last."""
        while (token := self._pending.pop() if self._pending else END).startswith("\\"):
            if macro := self.macros.get(token):
                self.expand(macro)
            elif DEFINERS.fullmatch(token):
                self._define(token)
            elif token in ("\\newenvironment", "\\renewenvironment"):
                name, opening = self.word(), self._definition()
                self.environments[name] = opening, Macro(0, None, self.argument())
            else:
                break
        return token

    def put_back(self, tokens: list[str]) -> None:
        self._budget -= len(tokens) + 1
        if self._budget < 0:
            raise UnreadableError(Reason.ENDLESS_MACRO)
        self._pending += reversed(tokens)

    def expand(self, macro: Macro) -> None:
        arguments = []
        if macro.default is not None:
            arguments.append(macro.default if (given := self.option()) is None else given)
        arguments += [self.argument() for _ in range(macro.arguments - len(arguments))]
        values = {f"#{number}": argument for number, argument in enumerate(arguments, 1)}
        for token in reversed(macro.body):
            self.put_back(values.get(token, [token]))

    def follows(self, token: str) -> bool:
        """Whether it comes next, but for spaces within the paragraph. If so, they are passed over."""
        at = len(self._pending) - 1
        if at > 0 and self._pending[at].isspace() and self._pending[at].count("\n") < 2:
            at -= 1
        if at < 0 or self._pending[at] != token:
            return False
        del self._pending[at + 1 :]
        return True

    def skip(self, token: str) -> bool:
        return self.follows(token) and bool(self._pending.pop())

    def argument(self) -> list[str]:
        """A group without its braces, or one token. Not expanded."""
        if self.skip("{"):
            return self.until("}")
        while self._pending and self._pending[-1].isspace():
            self._pending.pop()
        return [self._pending.pop()] if self._pending and self._pending[-1] != "}" else []

    def option(self) -> list[str] | None:
        return self.until("]") if self.skip("[") else None

    def word(self) -> str:
        self.skip("*")
        return "".join(self.argument()).strip()

    def until(self, closing: str) -> list[str]:
        tokens, depth = [], 0
        while self._pending and ((token := self._pending.pop()) != closing or depth > 0):
            depth += (token == "{") - (token == "}")
            tokens.append(token)
        return tokens

    def _define(self, definer: str) -> None:
        name = self.word()
        if definer.endswith("def"):
            macro = Macro(sum(token[0] == "#" for token in self.until("{")), None, self.until("}"))
        elif definer.endswith("Operator"):
            macro = Macro(0, None, ["\\operatorname", "{", *self.argument(), "}"])
        else:
            macro = self._definition()
        if name not in self._built_in and name not in macro.body and not any(map(_PROGRAM.match, macro.body)):
            self.macros[name] = macro

    def _definition(self) -> Macro:
        count = "".join(self.option() or ()).strip()
        return Macro(int(count) if re.fullmatch("[1-9]", count) else 0, self.option(), self.argument())
