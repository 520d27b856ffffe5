"""What a page's form says, whatever its subject: that it is schoolwork, or only a stub. All texts are folded."""

import re

from kesou.transforms.text.analyser import Analyser
from kesou.transforms.text.problem_patterns import INSTRUCTION, asks
from kesou.transforms.text.school import label_lines, stated_level
from kesou.transforms.text.tex import find_formulas

# In characters: of a text that may be one problem, and of the words of one that may be a stub.
MAX_PROBLEM_LENGTH, MAX_STUB_LENGTH = 1200, 120
MAX_LINES = 12  # of a problem, with its options and parts
# What is left of a stub's text is a line of the site's template, or a promise to write the page.
LEAST_LETTERS, LEAST_LETTERS_BESIDE_PLACEHOLDER = 10, 20

_ADDRESS = re.compile(r"\S*@\S+|https?://\S+")
_PLACEHOLDER = re.compile(
    r"待(?:补充|完善|更新|续|填|写|编写)|(?:编写|施工|建设|更新|加载|整理)中|敬请期待|暂无|正在(?:编写|建设|整理)"
    r"|\b(?:todo|tbd|wip|coming soon|under construction)\b"
)
_MATHS = re.compile(r"[=<>≤≥]|\$.+\$")


def is_schoolwork(title: str, text: str) -> bool:
    """A problem, a short text with formulas, or one for a stated grade. It may well name nothing of its subject."""
    if INSTRUCTION.match(text):
        return True
    if len(text) > MAX_PROBLEM_LENGTH:
        return bool(stated_level(title))
    level = stated_level(f"{title} {label_lines(text)}")
    return bool(level or any(find_formulas(text)) or (text.count("\n") < MAX_LINES and asks(text)))


def is_stub(title: str, text: str, heading_words: str, analyser: Analyser) -> bool:
    """A one-line problem is no stub, nor is a sentence that is its own title, as a short text file's is."""
    text = _ADDRESS.sub("", text)
    if asks(text) or _MATHS.search(text) or (text.strip() == title and re.search("[,。;]", title)):
        return False
    lines = [line for line in map(str.strip, text.split("\n")) if line != title]
    rest = " ".join(line for line in lines if not heading_words or analyser.joined_words(line) not in heading_words)
    least = LEAST_LETTERS_BESIDE_PLACEHOLDER if _PLACEHOLDER.search(rest) else LEAST_LETTERS
    return sum(map(str.isalnum, rest)) < least
