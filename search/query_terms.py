"""What a stretch of query text asks for: its words, formulas, literal runs, synonyms and facet values."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from kesou.numerals import NUMERAL, find_counted, value_of
from kesou.search.named_values import NamedValues
from kesou.search.notation import Subject, subjects_named
from kesou.search.query import Filter
from kesou.transforms.text.analyser import Analyser
from kesou.transforms.text.atoms import HAN
from kesou.transforms.text.folding import fold
from kesou.transforms.text.normal_form import GAP, NormalForms, loose_form
from kesou.transforms.text.streams import FORMULA_BREAKS, OPERATORS, Normalised


class Analysis(NamedTuple):
    notation_weight: float = 1.5
    least_importance: float = 0.1
    # In jieba's word counts: their sum, and the count up to which a word has full weight.
    general_words: int = 60_000_000
    rare_word: int = 400
    max_facet_query: int = 24  # characters. In a longer text, 高一 or 练习 is part of the story.
    context: int = 4  # characters before a formula


ANALYSIS = Analysis()

# The wording of a lesson's aims and of a request, as opposed to their subject.
_FRAMING = """
    了解 理解 掌握 知道 认识 体会 经历 学会 能够 熟练 初步 运用 利用 应用 解决 求解 根据 通过 进行
    问题 概念 方法 过程 简单 具体 有关 相关 请问
"""
FRAMING_WORDS = frozenset(_FRAMING.split())

HAN_RUN = re.compile(f"[{HAN}]+")
has_han, is_all_han = HAN_RUN.search, HAN_RUN.fullmatch
_RUN_BREAKS = re.compile(rf"(?<![a-z\d]){GAP}|[,;?!。、]|\.$")
# Text up to a Chinese character, the end of a sentence, or a space between two words.
_STRETCH = re.compile(rf"(?:\\[a-z]+ *|[^{HAN}\s?。、]| (?![a-z]{{3}})|(?<![a-z]{{2}}) )+")
# A hyphen or slash makes a formula only beside a variable or a small number: not in 2024-2025 or TCP/IP.
_OPERAND = r"(?:(?<![a-z])[a-z](?![a-z])|[α-ω]|(?<!\d)\d\d?(?!\d)|[()|])"
_SURE_OPERATORS = re.escape(re.sub("[-/]", "", OPERATORS))
_IS_FORMULA = re.compile(rf"[{_SURE_OPERATORS}\\×÷]|sqrt|\d[·•]\d|{_OPERAND} ?[-/] ?{_OPERAND}|[a-z]\(")
# Copying drops script marks. Only between two numbers does the loose form miss them: (x+3)2 and log2(1+x).
_LOST_SCRIPT = re.compile(r"(?<=\d\))(?=\d)|(?<=[a-z])(?=\d\(+\d)")
_LABEL = re.compile(r"(?:^|[\s。])(\d\d?) ?(?:、|\.(?!\d))")
_ASKED_LABEL = re.compile(rf"第 ?(\d\d?|{NUMERAL}) ?题")
_ZHE = re.compile("[着著]").search
_is_year = re.compile(r"(?:19|20)\d\d").fullmatch
_SCRIPTED = re.compile(r"(?:[a-z]{1,4}\d\d?)+[a-z]{0,2}").fullmatch  # h2o and a1 may stand for H₂O and a₁


class QueryTerm(NamedTuple):
    """One thing that a full match holds, in any of these forms."""

    words: tuple[str, ...] = ()  # terms of the word fields
    runs: tuple[str, ...] = ()  # text in loose form
    filters: tuple[Filter, ...] = ()

    def or_else(self, other: "QueryTerm") -> "QueryTerm":
        return QueryTerm(self.words + other.words, self.runs + other.runs, self.filters + other.filters)


class QueryFormula(NamedTuple):
    loose: str
    exact: str


class AnalysedQuery(NamedTuple):
    terms: list[QueryTerm]
    preferred: list[QueryTerm]  # what puts a match first, but is not required
    words: dict[str, float]  # with how much each matters
    expansions: dict[str, float]  # Latin synonyms, and the notation of the subjects that it names
    runs: list[str]  # the loose form of the text between spaces and punctuation
    formulas: list[QueryFormula]
    synonyms: list[str]  # in loose form
    subjects: dict[Subject, float]
    label: str | None  # the number that a pasted problem begins with
    asked_label: str | None = None  # that of 第12题
    related: tuple[QueryTerm, ...] = ()  # the terms, each also met by what is filed with it; if there is any such

    def is_all_names(self) -> bool:
        """Whether each of its words names a chapter, a section or another facet's value."""
        return bool(self.terms) and all(term.filters for term in self.terms)


class QueryAnalyser:
    def __init__(self, analyser: Analyser, synonyms: list[list[str]], named: NamedValues) -> None:
        self.analyser, self._named = analyser, named
        self._synonyms: dict[str, list[str]] = {}
        forms = iter(Normalised([word for group in synonyms for word in group]).loose().whole())
        for group in ([next(forms) for _ in group] for group in synonyms):
            for word in filter(None, group):
                self._synonyms.setdefault(word, []).extend(other for other in group if other and other != word)

    def analyse(self, text: str) -> AnalysedQuery:
        folded = fold(text)
        query = self._analyse(folded)
        if len(folded) > 2 * ANALYSIS.max_facet_query or not (asked := _ASKED_LABEL.search(folded)):
            return query
        # A paper shows its twelfth problem as "12.", so 第12题 is not required of it.
        others = self._analyse(folded.replace(asked[0], " "))
        return query._replace(terms=others.terms or query.terms, asked_label=str(value_of(asked[1])))

    def words(self, folded: str) -> Counter[str]:
        return Counter(self.analyser.joined_words(folded).split())

    def _analyse(self, folded: str) -> AnalysedQuery:
        loose = loose_form(folded)
        words = self.words(folded)
        rest, readings = _split_formulas(folded)
        formulas = list(dict.fromkeys(formula for each in readings for formula in each))
        # Single characters that were typed apart may be one word that is spaced out, or several.
        prose = words if rest == folded and " " not in rest else self.words(rest.replace(" ", " 。"))
        runs = list(dict.fromkeys(filter(None, _RUN_BREAKS.split(loose))))
        terms = {word: QueryTerm(() if has_han(word) else (word,), _runs_of(word)) for word in prose}
        synonyms = self._add_synonyms(loose, terms)
        related: dict[str, QueryTerm] = {}
        for named in self._named.find(list(terms), folded) if len(loose) <= ANALYSIS.max_facet_query else ():
            stated, typed = QueryTerm(filters=named.filters), "".join(named.words)
            # Few pages state their grade, so it puts them first and does not rule out the others.
            if named.filters[0].name == "grade" and len(terms) > len(named.words) and typed in folded:
                others = self._analyse(folded.replace(typed, " "))
                return others._replace(preferred=[stated, *others.preferred])
            (related if named.is_related else terms).update({word: terms[word].or_else(stated) for word in named.words})
        subjects = subjects_named(loose, len(words), self.analyser)
        notation = {
            word: ANALYSIS.notation_weight * weight for subject, weight in subjects.items() for word in subject.words
        }
        as_read = [QueryTerm(runs=tuple(dict(each))) for each in readings]
        every_term = [*dict.fromkeys(terms.values()), *as_read]
        return AnalysedQuery(
            # Text that is all stop words or punctuation is looked for as it stands.
            every_term or [QueryTerm(runs=(run,)) for run in runs or filter(None, [loose])],
            [terms[word] for word in terms if _is_year(word) and len(loose) <= ANALYSIS.max_facet_query],
            {word: self.importance(word) * math.sqrt(count) for word, count in words.items()},
            notation | dict.fromkeys(synonyms.words, 1.0),
            runs,
            [formula for formula in (*formulas, *_in_context(formulas, loose)) if len(formula.loose) > 1],
            list(dict.fromkeys(synonyms.runs)),
            subjects,
            label[1] if (label := _LABEL.search(folded)) else None,
            related=(*(terms | related).values(), *as_read) if related else (),
        )

    def importance(self, word: str) -> float:
        """Less for everyday words. 知道 is rare among maths problems, so BM25 alone would take it for the subject."""
        dictionary = self.analyser.dictionary
        if word in dictionary.own or word not in dictionary:
            return 1
        if word in FRAMING_WORDS:
            return ANALYSIS.least_importance
        rarity = math.log(ANALYSIS.general_words / dictionary.frequency(word)) / math.log(
            ANALYSIS.general_words / ANALYSIS.rare_word
        )
        return math.pow(min(max(rarity, ANALYSIS.least_importance), 1), 1.5)

    def _add_synonyms(self, loose: str, terms: dict[str, QueryTerm]) -> QueryTerm:
        """Let a synonym satisfy the terms of the words that it stands for, and return the synonyms that apply."""
        synonyms = {typed: self._synonyms[typed] for typed in filter(loose.__contains__, self._synonyms)}
        counted = {typed: others for _, _, (typed, *others) in find_counted(loose)}
        added = QueryTerm(runs=tuple(counted))
        for typed, others in (counted | synonyms).items():
            covered = self.words(typed.replace(GAP, " "))
            for word, term in terms.items():
                if word in covered and set(covered) <= set(terms):
                    spellings = others
                    if typed in counted:  # 8年级 is one thing, and not an 8 somewhere on a page about 二年级
                        term = QueryTerm(runs=(typed,))
                elif typed in word and len(typed) > 1 and has_han(typed):  # 图象 in 函数图象
                    spellings = [word.replace(typed, other) for other in others]
                elif typed in counted and word in typed:
                    spellings = others
                else:
                    continue
                # As a run, AI would be found in "train".
                latin = [other for other in spellings if other.isascii() and other.isalnum()]
                forms = QueryTerm(tuple(self.words(" ".join(latin))), tuple(o for o in spellings if o not in latin))
                terms[word], added = term.or_else(forms), added.or_else(forms)
        return added


def literal_runs(folded: str) -> list[str]:
    """The loose forms that a quoted text may have in a page. Whether a space stays depends on what lies beyond it."""
    text = folded.strip()
    if is_all_han(text) or not text:
        return list(filter(None, _spellings(text)))
    runs = [text] if text.isalpha() else []
    edges = (("", edge) if " " in text and edge.isalpha() else ("",) for edge in (text[0], text[-1]))
    for before, after in product(*edges):
        run = loose_form(before + text + after)
        runs.append(run[len(before) : len(run) - len(after)])
    return list(filter(None, dict.fromkeys([*runs, *(formula.loose for formula in _whole_formula(text))])))


def _runs_of(word: str) -> tuple[str, ...]:
    return _spellings(loose_form(word)) if has_han(word) or _SCRIPTED(word) else ()


def _spellings(run: str) -> tuple[str, ...]:
    """Traditional script writes 着 as 著. Folding cannot tell that from the 著 of 著名, so both are looked for."""
    return tuple(dict.fromkeys((run, run.replace("着", "著"), run.replace("著", "着")))) if _ZHE(run) else (run,)


def _split_formulas(folded: str) -> tuple[str, list[tuple[QueryFormula, ...]]]:
    """The text without its formulas, and the readings of each. A list of them is parted at its commas."""
    if not _IS_FORMULA.search(folded):
        return folded, []
    stretches: list[str] = []

    def take(stretch: re.Match[str]) -> str:
        if not (_IS_FORMULA.search(stretch[0]) and any(map(str.isalnum, stretch[0]))):
            return stretch[0]
        stretches.append(stretch[0])
        return " "

    rest = _STRETCH.sub(take, folded)
    typed = "。".join(stretches)
    readings = map(_formulas, dict.fromkeys([typed, _LOST_SCRIPT.sub("^", typed)]))
    return rest, list(dict.fromkeys(zip(*readings, strict=False)))


def _in_context(formulas: list[QueryFormula], loose: str) -> Iterator[QueryFormula]:
    """Each with the text that leads up to it. Many problems share a formula, but few its place."""
    for formula in formulas:
        if (start := loose.find(formula.loose)) >= ANALYSIS.context:
            before = loose[start - ANALYSIS.context : start]
            yield QueryFormula(before + formula.loose, before + formula.exact)


def _whole_formula(folded: str) -> Iterator[QueryFormula]:
    if _STRETCH.fullmatch(folded) and _IS_FORMULA.search(folded) and not FORMULA_BREAKS.search(folded):
        yield from _formulas(folded)


def _formulas(folded: str) -> Iterator[QueryFormula]:
    # In a formula, a space parts nothing but two numbers.
    forms = NormalForms(re.sub(r"(?<=[a-z]) +(?=[a-z])", "$", folded))
    loose, exact = (FORMULA_BREAKS.split(form.text) for form in (forms.loose(), forms.exact()))
    yield from (formula for formula in map(QueryFormula, loose, exact) if all(formula))
