"""A new workspace's files."""

import json
import shutil
import textwrap
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from kesou.inputs.packs import PACKS, named_packs
from kesou.messages import Message, localised
from kesou.settings import Declaration, declarations

_LISTS = {
    "seeds.txt": "Where the crawl starts, one address a line, such as https://www.school.example/\n每行一个网址。",
    "terms.txt": "Guide words for the crawler, with optional weights, such as: 教案 2\n每行一个导向词，可加权重。",
    "dictionary.txt": "Words to keep whole, in jieba's format: word [frequency] [tag]\n每行一个词，可加词频和词性。",
    "stopwords.txt": "Words to ignore, beside the built-in ones.\n每行一个停用词。",
    "synonyms.txt": "One group a line, such as: 教案,教学设计\n每行一组同义词，用逗号分隔。",
}


def create_workspace(root: Path, courses: Sequence[str] = ()) -> None:
    """Write what is missing. No file that is already there is touched, so this also adds a pack later."""
    packs = named_packs(courses)
    root.mkdir(parents=True, exist_ok=True)
    if not any(root.iterdir()):
        root.chmod(0o700)  # it will hold restricted and withheld files, and the token of the notices
    for folder in ("topic", "courses"):
        (root / folder).mkdir(exist_ok=True)
    files = {name: textwrap.indent(text, "# ") + "\n" for name, text in _LISTS.items()}
    for name, text in (files | {"kesou.toml": settings_template()}).items():
        if not (root / name).exists():
            (root / name).write_text(text, "utf-8")
    for pack in packs:
        _copy_missing(PACKS / pack, root / "courses" / pack)


def _copy_missing(source: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for file in source.glob("[!._]*"):
        if file.is_dir():
            _copy_missing(file, folder / file.name)
        elif not (folder / file.name).exists():
            shutil.copyfile(file, folder / file.name)


def settings_template() -> str:
    lines = [localised(Message("# Kesou's settings, with their defaults. To change one, remove the # before it."))]
    for section, members in groupby(declarations(), lambda setting: setting.key.partition(".")[0]):
        lines += ["", f"[{section}]"]
        for setting in members:
            lines += [f"## {line}" for line in textwrap.wrap(localised(explain(setting)), 100)]
            lines.append(f"# {setting.key.partition('.')[2]} = {default_text(setting)}".rstrip())
    return "\n".join(lines) + "\n"


def explain(setting: Declaration) -> str:
    text = Message(setting.help)
    return Message("{0} One of {1}.", text, ", ".join(setting.choices)) if setting.choices else text


def default_text(setting: Declaration) -> str:
    return "" if setting.default is None else json.dumps(setting.default, ensure_ascii=False)
