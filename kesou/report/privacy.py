"""Which typed queries, titles and file names may be printed. The report is passed around, so doubt withholds."""

import re
import unicodedata

from kesou.storage.deny import deny_rules
from kesou.storage.views import Views
from kesou.transforms.reading.roster_cues import PRIVATE
from kesou.transforms.text.background import tagger
from kesou.transforms.text.person_names import find_names, has_form_of_name, is_famous

# Phone, student and ID numbers, masked or not, but no date or school year; and e-mail addresses.
_NUMBER = re.compile(r"[\d*]{7}|\d{3}[ -]\d{4}[ -]\d{4}|\w@\w")
_DATE = re.compile(r"(?<!\d)20\d\d(?:[01]\d[0-3]\d|20\d\d)(?!\d)")
_PATH = re.compile(r"(?i)file:|(?<![\w)}])~?/[^\s/]+/|\b[a-z]:\\|\\\\\w+\\")
_ADDRESS = re.compile(r"(?:[a-z]+://)?((?:[a-z\d-]+\.)+[a-z\d]+(?::\d+)?)(/[^\s\"]*)?", re.IGNORECASE)
_NAMED_AFTER = "定理|定律|公式|算法|原理|法则|三角|不等式|方程|分布|弦图"
_ABOUT_A_PERSON = re.compile(f"{PRIVATE.pattern}|电话|手机|同学|档案")


class Screen:
    def __init__(self, views: Views) -> None:
        self._views, self._rules = views, deny_rules(views.workspace)

    def passes(self, label: str) -> bool:
        """Whether it has no number or name of a person, no path on a machine and no denied address."""
        text = unicodedata.normalize("NFKC", label)
        if _NUMBER.search(_DATE.sub(" ", text)) or _PATH.search(text):
            return False
        if any(self._rules.covers(f"http://{host}{path or '/'}") for host, path in _ADDRESS.findall(text)):
            return False
        words = tagger().cut(text)
        # A name may be famous or also a word, but beside a private matter it is taken for a pupil's.
        if _ABOUT_A_PERSON.search(text):
            return not (any(map(has_form_of_name, words)) or any(not is_famous(name.text) for name in find_names(text)))
        unknown = {word for word in words if has_form_of_name(word) and not is_famous(word)}
        unknown.update(name.text for name in find_names(text) if not is_famous(name.text))
        return all(self._is_public(name, text) for name in unknown)

    def _is_public(self, name: str, text: str) -> bool:
        """The dictionary lacks some of the people whom theorems and lessons are named after."""
        titled = "FROM pages WHERE state = 'indexed' AND contains(title, ?) LIMIT 1"
        is_eponym = re.search(f"{re.escape(name)} ?(?:{_NAMED_AFTER})", text)
        return bool(is_eponym or self._views.sql(f"SELECT 1 {titled}", [name]).fetchall())
