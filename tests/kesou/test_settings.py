import re
import tomllib

import pytest

from kesou.scaffold import settings_template
from kesou.settings import Settings, load_settings
from kesou.storage.errors import KesouError


@pytest.fixture
def file(tmp_path):
    return tmp_path / "kesou.toml"


def test_overrides_win_over_the_file(file):
    file.write_text("[crawl]\ndelay = 3\nmax_pages = 7\n")
    settings = load_settings(file, ["crawl.delay=0", "topic.filter=false", "crawl.strategy=best-first"])
    assert (settings.crawl.delay, settings.crawl.max_pages, settings.crawl.strategy) == (0, 7, "best-first")
    assert settings.topic.filter is False


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("crawl.dely=1", "no setting crawl.dely. Did you mean crawl.delay?"),
        ("crawl.delay=-1", "wrong value for crawl.delay"),
        ("crawl.delay=soon", "wrong value for crawl.delay: write a number ≥ 0, ≤ 86400"),
        ("crawl.max_depth=1.5", "write a whole number ≥ 0"),
        ("topic.filter=是", "write true or false"),
        ("import.folders=/mnt/共享", "write a list"),
        ("crawl.strategy=random", "choose one of learned, best-first"),
        ("delay", "section.name=value"),
    ],
)
def test_a_wrong_key_or_value_gets_one_line_that_names_it(file, override, message):
    with pytest.raises(KesouError, match=re.escape(message)) as raised:
        load_settings(file, [override])
    assert "\n" not in str(raised.value)


def test_broken_toml_names_the_file_and_line(file):
    file.write_text("[crawl]\nstrategy = best-first\n")
    with pytest.raises(KesouError, match=r"kesou.toml.*line 2"):
        load_settings(file)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_settings_as_notepad_saves_them(file, encoding):
    file.write_bytes('# 设置\r\n[crawl]\r\ndeny = ["a.example/成绩"]\r\n'.encode(encoding))
    assert load_settings(file).crawl.deny == ("a.example/成绩",)


def test_the_template_states_the_true_defaults(file):
    assert not any(tomllib.loads(settings_template()).values())
    file.write_text(re.sub(r"(?m)^# (\w+ = .)", r"\1", settings_template()))
    assert "\ndelay = 1.0" in file.read_text()
    assert load_settings(file) == Settings()
