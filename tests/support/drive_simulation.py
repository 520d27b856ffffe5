"""A shared drive on which something happens every night, with what the library should then hold of it."""

import shutil
from dataclasses import dataclass

import kesou
from kesou.erasing import begin_erasure, find_erasure
from kesou.inputs.corrections import read_corrections, write_correction
from kesou.storage.raw import raw_pages
from support.drives import files_holding, prose
from support.sample_files import docx_file

EVENTS = ("add", "edit", "rename", "move", "move and edit", "rename a folder", "delete", "half-write", "correct")
EVENTS += ("deny", "deny a folder", "erase", "remount", "unmount", "roll back")
WEIGHTS = (5, 3, 3, 3, 2, 3, 2, 3, 1, 2, 0.4, 0.7, 1.2, 1, 1)


@dataclass(eq=False)
class Handout:
    folder: str
    stem: str
    name: str  # a word that all its versions hold
    word: str = ""  # one that only this version holds
    body: bytes = b""
    is_listed: bool = False
    is_deleted: bool = False
    is_denied: bool = False
    is_erased: bool = False
    is_corrected: bool = False


class SimulatedDrive:
    def __init__(self, root, rng, new_word, events):
        self.root, self.rng, self._word, self.events = root, rng, new_word, events
        self.path, self.is_away, self._broken = root.with_name("mount0") / "共享", False, None
        self.folders = {f"组{self._word()}": False for _ in range(5)}  # whether each is denied
        self.files, self.is_rolled_back = [], False  # the library then shows an earlier day until a night completes
        for folder in [*self.folders] * 3:
            self._add(folder)

    def setting(self):
        return f'import.folders = ["{self.path}"]'

    def change(self):
        if self.is_away:
            self.path.with_name("away").rename(self.path)
        if self._broken:
            self._write(self._broken)
        self.is_away, mended, self._broken = False, self._broken, None
        for file in self.rng.sample([f for f in self.files if not f.is_deleted and f is not mended], 2):
            event = self.rng.choices(EVENTS, WEIGHTS)[0]
            if not self.is_away and self.perform(event, file) is not False:
                self.events[f"drive: {event}"] += 1

    def check(self, is_complete):
        library = kesou.open(self.root)
        is_seen = is_complete and not self.is_away
        self.is_rolled_back &= not is_complete
        corrected = read_corrections(library.workspace)
        for file in self.files:
            urls, url = [hit.url for hit in library.search(f'"{file.name}"').hits], self.path_of(file).as_uri()
            if file.is_denied or (file.is_deleted and is_seen):
                yield from (f"{found} is denied or deleted, and found" for found in urls)
            elif is_seen:
                if urls != [url] or not library.search(f'"{file.word}"').total:
                    yield f"{url} is not found as it is now, but {urls}"
                elif library.original(url).body != file.body:
                    yield f"{url} gives other bytes"
                if (url in corrected) != file.is_corrected:
                    yield f"{url} has lost or gained a correction"
                file.is_listed = True
            elif file.is_listed and not (file.is_deleted or urls or self.is_rolled_back):
                yield f"{url} exists, and is not found"
            if file.is_erased and is_complete:
                yield from (f"{url} is erased, and in {holder}" for holder in files_holding(self.root, file.name))
        if is_complete and self.is_away != any(folder["troubles"] for folder in library.status().folders):
            yield f"the drive is {'away' if self.is_away else 'there'}, and the status does not say so"
        rows = raw_pages(library.workspace).read(["digest", "body"]).drop_null()
        if len(set(rows["digest"].to_pylist())) < len(rows):
            yield "some bytes are stored twice"

    def perform(self, event, file):
        rng, path, library = self.rng, self.path_of(file), kesou.open(self.root)
        open_folders = [folder for folder, is_denied in self.folders.items() if not is_denied]
        is_shown = file.is_listed and not file.is_denied
        match event:
            case "add":
                self._add(rng.choice(list(self.folders)))
            case "edit":
                self._edit(file)
            case "rename" | "move" | "move and edit":
                file.folder = file.folder if event == "rename" else rng.choice(open_folders)
                file.stem = f"讲义{self._word()}" if event == "rename" else file.stem
                path.rename(self.path_of(file))
                if event == "move and edit":
                    self._edit(file)
            case "rename a folder":
                old, new = file.folder, f"组{self._word()}"
                path.parent.rename(self.path / new)
                self.folders[new] = self.folders.pop(old)
                for other in self.files:
                    other.folder = new if other.folder == old else other.folder
            case "delete" if sum(not other.is_deleted for other in self.files) > 8:
                path.unlink()
                file.is_deleted = True
            case "half-write" if is_shown and not self._broken:
                path.write_bytes(file.body[: rng.choice([0, len(file.body) // 2])])
                self._broken = file
            case "correct" if is_shown and library.why(str(path)).state == "indexed":
                write_correction(library.workspace, path.as_uri(), [])
                file.is_corrected = True
            case "deny" if is_shown:
                library.deny(str(path))
                file.is_denied = True
            case "deny a folder" if len(open_folders) > 3 and library.why(str(path)).state == "indexed":
                library.deny(str(path.parent))
                self.folders[file.folder] = True
                for other in self.files:
                    other.is_denied |= other.folder == file.folder and not other.is_deleted
            case "erase" if is_shown and library.why(str(path)).state == "indexed":
                begin_erasure(library.workspace, find_erasure(library.workspace, [str(path)]))
                file.is_denied = file.is_erased = True
            case "remount" if not self._broken:
                old, self.path = self.path, self.root.with_name(f"mount{self._word()}") / "共享"
                shutil.copytree(old, self.path)
                shutil.rmtree(old)
            case "unmount":
                self.path.rename(self.path.with_name("away"))
                self.is_away = True
            case "roll back" if len(library.snapshots()) > 1 and library.snapshots()[0] != library.snapshot.id:
                library.rollback()
                self.is_rolled_back = True
            case _:
                return False
        return True

    def path_of(self, file):
        return self.path / file.folder / f"{file.stem}.docx"

    def _add(self, folder):
        self.files.append(file := Handout(folder, f"讲义{self._word()}", self._word(), is_denied=self.folders[folder]))
        self._edit(file)

    def _edit(self, file):
        file.word = self._word()
        file.body = docx_file(prose(file.name), f"{file.name}。{file.word}。")
        self._write(file)

    def _write(self, file):
        self.path_of(file).parent.mkdir(parents=True, exist_ok=True)
        self.path_of(file).write_bytes(file.body)
