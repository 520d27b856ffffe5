"""The cutter's weights and limits. They were set by judgement on real papers of nine subjects."""

from typing import NamedTuple


class Weights(NamedTuple):
    """What evidence adds to a reading of a paper. One sure sign outweighs a jump, and several are needed to go back."""

    # For a line as a problem.
    choices: float = 3.0
    surely: float = 2.0  # it has a blank, marks, an answer, or parts that ask
    probably: float = 1.5  # it gives figures and an order
    perhaps: float = 1.0  # it has a word of asking
    named: float = 1.0  # a shared text names its number
    counted: float = 0.4  # it is within the count that its section states; it loses as much beyond that
    listed: float = -1.0  # it is in a solution or a list that a colon opens, or continues a list that is passed over
    doubtful: float = -1.0  # its number has no dot, or may be a decimal
    # For a line as an entry of a key.
    answers: float = 2.0  # it reads as an answer
    reprinted: float = 1.0  # more than as a problem, if it repeats one and a solution follows
    owed: float = 0.2  # any line, while problems still lack their entries
    unowed: float = -0.6
    unasked: float = -0.4  # no problem has its number
    # For a step from one line to the next.
    next: float = 0.5
    jump: float = -0.9
    jump_in_key: float = -0.1
    repeat: float = -1.2
    back: float = -3.0
    back_after_heading: float = -0.8
    restart: float = -4.5  # to 1, with no heading between, as a list inside a problem does
    other_style: float = -1.0  # from 1. to 2、 or back
    any_order: float = -1.1  # any step but the next, in a collection
    unheaded_key: float = -1.5
    switch: float = -4.0  # to problems where a key is due, or to a key where none is


class Limits(NamedTuple):
    """Lengths are in characters."""

    read: int = 3000  # of a problem, for its answer
    asks_within: int = 800
    title: int = 16  # a numbered line up to this long may be a heading of an article
    words: int = 5  # the fewest characters of words that say something
    compared: int = 80  # of two problems' openings
    alike: float = 0.75  # the share of one opening's bigrams that its reprint has
    key_heading_reach: int = 400  # to the key's first entry
    look_back: int = 6  # numbered lines, beside the best and those of the number before
    asking_share: float = 0.6  # of the items of a list of problems
    bracketed: int = 4  # the fewest lines such as (1) that are problems
    blanks: int = 3  # the fewest numbered blanks that make a problem
    bare_blanks: int = 5  # the same where they have no lines
    problem: int = 12_000  # what runs on past this is the lesson that goes on after it
    sentence: int = 30
    text: int = 150  # the least of a shared text that does not call itself one
    reading: int = 300  # the least of one that more than `sharing` problems share
    context: int = 12_000
    sharing: int = 5
    unnumbered: int = 800  # the most of a text that is one problem
    word_problem: int = 400
    question_at_end: int = 100
    unlike_a_year: int = 999  # a higher number must be the next one
    checked: int = 5  # the fewest problems of a paper whose numbers are checked for holes


WEIGHTS, LIMITS = Weights(), Limits()
