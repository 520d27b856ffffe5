"""A shared drive and its library, with the commands that an administrator would use on them."""

import gzip
import random
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
from typer.testing import CliRunner

import kesou
from kesou.cli import app
from kesou.importing.importer import Importer, files_imported_alone
from kesou.storage.files import imported_files
from kesou.storage.workspace import Workspace
from support.prose import pack_texts
from support.workspaces import build


def prose(seed, pieces=8):
    """A text that is like no other seed's."""
    rng = random.Random(seed)
    characters = sorted({c for text in pack_texts()[:60] for c in text if "一" <= c <= "鿿"})
    return "".join("".join(rng.choices(characters, k=24)) + "。" for _ in range(pieces))


class Drive:
    def __init__(self, folder, files=()):
        self.root, self.path = folder / "library", folder / "mnt" / "共享"
        self.root.mkdir()
        for name in files:
            self.write(name)

    def __truediv__(self, name):
        return self.path / name

    @property
    def workspace(self):
        return Workspace.open(self.root)

    @property
    def library(self):
        return kesou.open(self.root)

    def write(self, name, content=None):
        (file := self.path / name).parent.mkdir(parents=True, exist_ok=True)
        content = prose(name) if content is None else content
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def move(self, old, new):
        (self.path / new).parent.mkdir(parents=True, exist_ok=True)
        return (self.path / old).rename(self.path / new)

    def mirror(self, *others):
        """As a run does."""
        importer = Importer(self.workspace, lambda _: None)
        importer.add([self.path, *others], alone=files_imported_alone(self.workspace))
        return importer

    def night(self):
        importer = self.mirror()
        build(self.root)
        return importer

    def identity(self, name):
        file = imported_files(self.workspace).live.get((self.path / name).as_uri())
        return file and file.identity

    def served(self):
        """The paths, below the drive, of the files that a search gives."""
        hits = self.library.search("", limit=100).hits
        urls = {url for hit in hits for url in (hit.url, *hit.duplicates)}
        names = {file.as_uri(): file.relative_to(self.path).as_posix() for file in self.path.rglob("*")}
        return {names.get(url, url) for url in urls}

    def command(self, *words, **options):
        return CliRunner().invoke(app, [*map(str, words), "-w", str(self.root)], catch_exceptions=False, **options)


def files_holding(folder, text):
    """The files in which a text can be found, as it is or once they are unpacked."""
    found = []
    for file in filter(lambda path: path.is_file(), folder.rglob("*")):
        content = file.read_bytes()
        with suppress(pa.ArrowException):
            rows = pq.ParquetFile(file).read().to_pylist()
            content = repr(rows).encode() + b"".join(v for row in rows for v in row.values() if isinstance(v, bytes))
        with suppress(OSError, EOFError):
            content = gzip.decompress(content)
        found += [file] if text.encode() in content else []
    return found
