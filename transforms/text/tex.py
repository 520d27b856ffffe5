"""What TeX commands mean, so that a formula gives the same words however it was written."""

import re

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

_GROUPS = [group.split() for group in _SPELLINGS.split(",")]
_MEANINGS = {name: meaning for meaning, *names in _GROUPS for name in names} | dict.fromkeys(_LAYOUT.split(), "")
GREEK_COMMANDS = {meaning: f"\\{name}" for meaning, name, *_ in _GROUPS if "α" <= meaning <= "ω"}

# Folding writes 10²³ as 10^2^3, which is no valid TeX and so can only mean 10^{23}.
_SCRIPT_RUN = re.compile(r"([_^])[-+=()a-z\d](?:\1(?:[-+=()\d]|[a-z](?![a-z])))+")


def meaning_of(name: str) -> str:
    """A command's symbol if it has one, nothing if it is only layout, and otherwise its name."""
    return _MEANINGS.get(name, name)


def join_scripts(folded: str) -> str:
    return _SCRIPT_RUN.sub(lambda run: f"{run[1]}{{{run[0].replace(run[1], '')}}}", folded)
