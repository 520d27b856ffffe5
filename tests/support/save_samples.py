"""Has LibreOffice save the samples in the older formats, so that their readers are tested on another program's files.

Run it after changing a sample: cd tests; python -m support.save_samples
"""

import gzip
import subprocess
import tempfile
from pathlib import Path

from support.office_files import SAVED, word_file
from support.sample_files import saved
from support.slide_sample import presentation, workbook
from support.word_sample import BODY, PARTS, STYLED

if __name__ == "__main__":
    word = ("docx", word_file(BODY, **PARTS))
    sources = {"doc": word, "rtf": word, "ppt": ("pptx", saved(presentation())), "xls": ("xlsx", workbook())}
    sources |= dict.fromkeys(("styled.doc", "styled.rtf"), ("docx", word_file(STYLED, **PARTS)))
    SAVED.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        profile = f"-env:UserInstallation={Path(folder, 'profile').as_uri()}"
        for suffix, (source_suffix, body) in sources.items():
            (source := Path(folder, f"sample.{source_suffix}")).write_bytes(body)
            kind = suffix.rpartition(".")[2]
            subprocess.run(["soffice", profile, "--headless", "--convert-to", kind, source], cwd=folder, check=True)
            converted = source.with_suffix(f".{kind}").read_bytes()
            (SAVED / f"sample.{suffix}.gz").write_bytes(gzip.compress(converted, mtime=0))
