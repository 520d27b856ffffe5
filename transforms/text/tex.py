"""Formulas in text: where they begin and end, and what TeX commands mean."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

_TEXT = r"\\text\{(?:[^{}\n]++|\{[^{}\n]*+\})*+\}"  # it may hold dollar signs of its own
_DELIMITED = re.compile(
    rf"""
      \$(?<!\\\$) (?: \$([^$]{{1,4000}}+)\$\$ | ((?:[^$\\\n]++|{_TEXT}|\\.){{1,4000}}+)\$ )
    | \\(?<!\\\\) (?: \(((?:[^\\]++|\\[^()]){{1,1000}}+)\\\) | \[((?s:.){{1,4000}}?)\\\] )
    """,
    re.VERBOSE,
)
_INLINE = 2  # the group of $…$
_SURELY_TEX = re.compile(r"\\[a-zA-Z{]|\^|_[{一-鿿]")
# Between two prices or two shell variables stands prose, and the second sign has its name or number after it.
_PROSE = re.compile(r"[一-鿿，。；]|[A-Za-z]{2} [A-Za-z]{2}|^\s+$")
_NAME_OR_PRICE = re.compile("_?[A-Za-z0-9{]")

# Commands are folded like all text, so \Delta arrives as \delta, \Rightarrow as \rightarrow and Δ as δ.
_SPELLINGS = """
    α alpha, β beta, γ gamma, δ delta, ε epsilon varepsilon, ζ zeta, η eta, θ theta vartheta, ι iota, κ kappa, λ lambda,
    μ mu, ν nu, ξ xi, π pi varpi, ρ rho varrho, σ sigma varsigma, τ tau, υ upsilon, φ phi varphi, χ chi, ψ psi, ω omega,
    ≤ le leq leqslant leqq, ≥ ge geq geqslant geqq, ≠ ne neq, < lt, > gt, ≈ approx, ≡ equiv, ≅ cong, ∼ sim backsim,
    ∝ propto, ± pm, ∓ mp, × times, ÷ div, ⋅ cdot, ⊕ oplus, ⊗ otimes, ⊙ odot, ° circ degree, √ sqrt surd, ∞ infty,
    ∑ sum, ∏ prod, ∫ int, ∬ iint, ∮ oint, ∂ partial, ∇ nabla, ∈ in, ∉ notin, ⊂ subset, ⊃ supset, ⊆ subseteq subseteqq,
    ⊇ supseteq supseteqq, ⊊ subsetneq subsetneqq, ⊋ supsetneq supsetneqq, ∪ cup bigcup, ∩ cap bigcap, ∁ complement,
    ∅ emptyset varnothing, ∀ forall, ∃ exists, ¬ neg lnot, ∧ wedge land, ∨ vee lor, ∵ because, ∴ therefore,
    ∠ angle, △ triangle bigtriangleup vartriangle, ⊥ perp bot, ∥ parallel, ⇌ rightleftharpoons, | mid vert lvert rvert,
    → to rightarrow longrightarrow implies, ← gets leftarrow longleftarrow, ↔ leftrightarrow longleftrightarrow iff,
    frac dfrac tfrac cfrac, binom dbinom tbinom, vec overrightarrow, bar overline, hat widehat, ' prime
"""
# These say how a formula looks, not what it means.
_LAYOUT = """
    left right big bigg bigl bigr biggl biggr middle displaystyle textstyle scriptstyle limits nolimits quad qquad
    text textrm textbf textit texttt mbox rm bf it bm boldsymbol mathrm mathbf mathit mathsf mathtt mathbb mathcal
    mathscr mathfrak mathop operatorname begin end hline newline nonumber notag underline large small
    dots cdots ldots vdots ddots lbrace rbrace colon
"""
# Space to write an answer in. The number that follows is a width, not a figure of the exercise.
BLANKS = "hspace|vspace|kern|rule|blank|fillin|paren|bracket"

SAME_SYMBOL = str.maketrans("⇒⟹⟶⇐⇔⟺∆∙∽≌⫋⟂∘∣′", "→→→←↔↔△⋅∼≅⊊⊥°|'")

_GROUPS = [group.split() for group in _SPELLINGS.split(",")]
_MEANINGS = {name: meaning for meaning, *names in _GROUPS for name in names} | dict.fromkeys(_LAYOUT.split(), "")
GREEK_COMMANDS = {meaning: f"\\{name}" for meaning, name, *_ in _GROUPS if "α" <= meaning <= "ω"}

# Folding writes 10²³ as 10^2^3, which is no valid TeX and so can only mean 10^{23}.
_SCRIPT_RUN = re.compile(r"([_^])[-+=()a-z\d](?:\1(?:[-+=()\d]|[a-z](?![a-z])))+")


class Formula(NamedTuple):
    start: int  # of its opening delimiter
    end: int  # after its closing one
    tex: str


def find_formulas(text: str, start: int = 0, end: int | None = None) -> Iterator[Formula]:
    r"""The formulas between $…$, $$…$$, \(…\) and \[…\]. Prices and shell variables are passed over."""
    while found := _DELIMITED.search(text, start, len(text) if end is None else end):
        tex = found[found.lastindex or 0]
        is_doubtful = found.lastindex == _INLINE and not _SURELY_TEX.search(tex)
        if is_doubtful and (_PROSE.search(tex) or _NAME_OR_PRICE.match(text, found.end())):
            start = found.end() - 1  # its closing sign may open a real one
        else:
            yield Formula(found.start(), found.end(), tex)
            start = found.end()


def replace_formulas(text: str, replacement: Callable[[Formula], str]) -> str:
    pieces: list[str] = []
    done = 0
    for formula in find_formulas(text):
        pieces += text[done : formula.start], replacement(formula)
        done = formula.end
    return "".join([*pieces, text[done:]])


def meaning_of(name: str) -> str:
    """A command's symbol if it has one, nothing if it is only layout, and otherwise its name."""
    return _MEANINGS.get(name, name)


def join_scripts(folded: str) -> str:
    return _SCRIPT_RUN.sub(lambda run: f"{run[1]}{{{run[0].replace(run[1], '')}}}", folded)
