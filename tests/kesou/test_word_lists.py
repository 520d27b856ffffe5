import pytest

from kesou.inputs.word_lists import Entry, Term, read_lexicon, read_synonyms, read_terms
from kesou.storage.errors import KesouError
from kesou.storage.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    def with_file(name, text, encoding="utf-8", *overrides):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return Workspace.open(tmp_path, overrides)

    return with_file


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "# 注释\n单调性 2.5  # 重要\n\n导数\n",
        "单调性\t2.5\r\n\t\r\n导数\t\r\n",
        "单调性：２.５\r导数",
        "单调性　2,5\n导数",
        '"单调性";"2,5"\n"导数";""',
        "高一特征词表,\n,\n特征词,权重（可选）\n单调性,2.5\n导数,\n合计,2.5",
        "序号\t权重\t词语\t备注\n1\t2.5\t单调性\t必修 1\n2\t\t导数\t",
        "Term Weight\n单调性 2.5\n导数",
    ],
)
def test_terms_as_they_are_saved(workspace, text, encoding):
    assert read_terms(workspace("terms.txt", text, encoding)) == [Term("单调性", 2.5), Term("导数")]


@pytest.mark.parametrize("text", ["数学\n【函数】\n导数、极值 2", "章节,词语,权重\n,数学,\n函数,导数,2\n,极值,2"])
def test_terms_belong_to_chapters(workspace, text):
    assert read_terms(workspace("courses/数学/terms.txt", text)) == [
        Term("数学", 1, "数学"),
        Term("导数", 2, "数学", "函数"),
        Term("极值", 2, "数学", "函数"),
    ]


def test_a_term_that_could_name_a_column_is_kept(workspace):
    terms = read_terms(workspace("terms.txt", "汉字\n词语\n词性\nunit circle 2"))
    assert [term.word for term in terms] == ["汉字", "词语", "词性", "unit circle"]


@pytest.mark.parametrize(
    "text",
    [
        "C# nz\nα粒子\n平抛运动 2000 n",
        'C#,,nz\nα粒子,,\n平抛运动,"2,000",n',
        "词典\n词语\t词性\t词频\nC#\tnz\nα粒子\n平抛运动\tn\t2.00E+03",
    ],
)
def test_dictionary(workspace, text):
    entries = Entry("C#", None, "nz"), Entry("α粒子"), Entry("平抛运动", 2000, "n")
    assert read_lexicon(workspace("dictionary.txt", text)).words == entries


def test_the_dictionary_overrides_a_term_and_the_base_can_be_replaced(workspace):
    workspace("terms.txt", "导数 3\n极值")
    workspace("base.txt", "研究\n２００１年\n12")
    lexicon = read_lexicon(workspace("dictionary.txt", "导数 9", "utf-8", "segment.base_dictionary=base.txt"))
    assert lexicon.words == (Entry("导数", 9), Entry("极值"))
    assert lexicon.base == (Entry("研究"), Entry("２００１年"), Entry("12"))


@pytest.mark.parametrize(
    "text", ["下载\n点击\n", "本校的表\n停用词\n点击\n下载", "点击 下载", "序号,停用词\n1,下载\n2,点击"]
)
def test_stop_words(workspace, text):
    assert read_lexicon(workspace("stopwords.txt", text)).stop_words == ("下载", "点击")


@pytest.mark.parametrize(
    "text",
    [
        "数量积,内积,点积",
        "数量积 内积 点积",
        "数量积=内积、点积",
        "数量积\t内积\t点积\t\t",
        "词语,同义词\n数量积,内积,点积",
    ],
)
def test_synonyms(workspace, text):
    assert read_synonyms(workspace("synonyms.txt", text)) == [["数量积", "内积", "点积"]]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("terms.txt", "导数\n极值 0", "above 0"),
        ("terms.txt", "导数\n极值 1,500", "two ways"),
        ("terms.txt", "导数\n极值 2 3", "cannot read"),
        ("terms.txt", "词语,权重\n极值,#DIV/0!", "not a number"),
        ("terms.txt", "词语,权重\n,2", "no word"),
        ("terms.txt", '导数\n"极值\n点",2', "not closed"),
        ("dictionary.txt", "导数\n极值 2.5", "whole number"),
        ("dictionary.txt", "导数\n极值 99999999999999999999", "whole number"),
        ("synonyms.txt", "向量,矢量\n内积", "stands alone"),
    ],
)
def test_an_unclear_line_is_named(workspace, name, text, cause):
    read = read_synonyms if name == "synonyms.txt" else read_lexicon
    with pytest.raises(KesouError, match=f"{name}, line 2: .*{cause}"):
        read(workspace(name, text))
