"""`kesou crawl` of a small and a large single-page app on loopback, whose every page Chromium must draw.

python benchmarks/rendering.py
"""

import sys
import tempfile
from pathlib import Path

from timing import kesou, timed

# The root comes first, or tests/kesou would be taken for the package.
sys.path += [str(Path(__file__).parents[1] / folder) for folder in (".", "tests")]

from kesou.library import Library
from support.lesson_app import lesson_app
from support.school import School

PER_PAGE = 20
FOUND = "SELECT count(*) FROM pages WHERE url LIKE '%#/lesson/%' AND state = 'indexed'"

if __name__ == "__main__":
    for lessons in (5, 200):
        with School(lesson_app(lessons, PER_PAGE)) as school, tempfile.TemporaryDirectory() as root:
            timed(kesou("init", root))
            seconds, megabytes, _ = timed(kesou("crawl", school.url, "-w", root, "--set", "crawl.delay=0"))
            timed(kesou("build", "-w", root))
            ((found,),) = Library(root).sql(FOUND).fetchall()
            print(f"{lessons} lessons and their files: {seconds:.1f} s, {megabytes:.0f} MB; {found} lessons indexed")
            school.shutdown()
