"""Stubs: pages with a title and no content."""

import re
from collections.abc import Sequence

from kesou.transforms.text.folding import fold

MAX_STUB_LENGTH = 120
# What is left of a stub's text is a line of the site's template, or a promise to write the page.
LEAST_LETTERS, LEAST_LETTERS_BESIDE_PLACEHOLDER = 10, 20

_ADDRESS = re.compile(r"\S*@\S+|https?://\S+")
_PLACEHOLDER = re.compile(
    r"待(?:补充|完善|更新|续|填|写)|(?:编写|施工|建设|更新|加载|整理)中|敬请期待|暂无|正在(?:编写|建设|整理)"
    r"|\b(?:todo|tbd|wip|coming soon|under construction)\b"
)
_PROBLEM = re.compile(
    r"[?=<>≤≥]|\$.+\$|__|\( *\)|^(?:\d+\W*)?(?:求(?!和)|证明|计算[^机器]|化简|已知|解方程|解不等式)|,求|多少"
)


def is_stub(title: str, headings: Sequence[str], text: str) -> bool:
    """A one-line problem is no stub, nor is a sentence that is its own title, as a short text file's is."""
    title, text = fold(title), _ADDRESS.sub("", fold(text))
    if _PROBLEM.search(text) or (text.strip() == title and re.search("[,。;]", title)):
        return False
    names = {title, *map(fold, headings)}
    rest = " ".join(line for line in map(str.strip, text.split("\n")) if line not in names)
    least = LEAST_LETTERS_BESIDE_PLACEHOLDER if _PLACEHOLDER.search(rest) else LEAST_LETTERS
    return sum(map(str.isalnum, rest)) < least
