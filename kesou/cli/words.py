"""Commands that cut text into words and find new ones."""

import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from kesou.cli.options import HERE, AsJson, Folder, Overrides, open_workspace
from kesou.cli.output import printable
from kesou.messages import Message, inform

app = typer.Typer()


@app.command()
def segment(
    files: Annotated[list[Path] | None, typer.Argument(help="Text files.", show_default="standard input")] = None,
    method: Annotated[
        str | None,
        typer.Option(help="jieba, forward, reverse, bidirectional or fewest.", show_default="segment.method"),
    ] = None,
    pos: Annotated[bool, typer.Option("--pos", help="Write each word as word/tag, with its part of speech.")] = False,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Cut lines into words. They are separated by spaces and spelled as in the input."""
    from kesou.inputs.word_lists import read_lexicon
    from kesou.transforms.text.analyser import Analyser

    chosen = [f"segment.method={method}"] if method else []
    analyser = Analyser(read_lexicon(open_workspace(folder, [*(overrides or ()), *chosen])))
    for line in map(printable, _lines(files or [])):
        print(" ".join(map("/".join, analyser.tag(line)) if pos else analyser.cut(line)))


@app.command()
def new_words(
    limit: Annotated[int, typer.Option(min=1, help="How many words to propose.")] = 500,
    min_count: Annotated[int, typer.Option(min=2, help="Leave out words that occur less often.")] = 5,
    as_json: AsJson = False,
    folder: Folder = HERE,
    overrides: Overrides = None,
) -> None:
    """Propose words for dictionary.txt. The library uses them and the dictionary lacks them; best first."""
    import json

    from kesou.inputs.word_lists import read_lexicon
    from kesou.storage.snapshots import open_snapshot
    from kesou.storage.views import open_views
    from kesou.transforms.text.analyser import Analyser
    from kesou.transforms.text.new_words import propose_words, sample_texts

    workspace = open_workspace(folder, overrides)
    analyser = Analyser(read_lexicon(workspace))
    with open_views(workspace, open_snapshot(workspace).id) as views:
        proposals = list(islice(propose_words(sample_texts(views), analyser, min_count), limit))
    if as_json:
        print(json.dumps([proposal._asdict() for proposal in proposals], ensure_ascii=False, indent=2))
    elif proposals:
        print("\n".join(proposal.word for proposal in proposals))
    else:
        inform(Message("No new word occurs {0} times or more. Crawl more, or lower --min-count.", min_count))


def _lines(files: list[Path]) -> Iterator[str]:
    import io

    from kesou.user_files import decode, read_text

    if not files and sys.stdin.isatty():
        yield from sys.stdin  # answer each line as it is typed
    elif not files:
        yield from io.StringIO(decode(sys.stdin.buffer.read()), newline=None)
    for file in files:
        yield from io.StringIO(read_text(file))
