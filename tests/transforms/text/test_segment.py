import pyarrow as pa

from kesou.inputs.word_lists import Entry, Lexicon
from kesou.storage.schemas import DOCUMENTS, TOKENS
from kesou.transforms.segment.keywords import KEYWORDS
from kesou.transforms.segment.tokens import segment
from support.prose import pack_texts


def tokens(*pages):
    documents = pa.Table.from_pylist([{"key": key, **page} for key, page in enumerate(pages)], DOCUMENTS)
    table = segment(documents, Lexicon(words=(Entry("二次函数"),)))
    assert table.schema == TOKENS
    return table.drop(["key"]).to_pylist()


def test_each_field_is_cut():
    media = [{"type": "image", "url": "http://a.example/1.png", "caption": "拋物線"}, {"caption": None}]
    [page] = tokens({"title": "二次函數", "text": "頂點的座標", "headings": ["定義", "Examples"], "media": media})
    assert page["title_words"] == page["folded_title"] == "二次函数"
    assert (page["body_words"], page["passages"][0]["folded_text"]) == ("顶点 座标", "顶点的座标")
    assert (page["heading_words"], page["caption_words"]) == ("定义 exampl", "抛物线")


def test_an_empty_page_and_no_pages():
    filled = [name for name, value in tokens({})[0].items() if value]
    assert filled == ["passages", "piece_starts", "loose_pieces", "formula_pieces", "size"]
    assert tokens() == []


def test_keywords_are_telling_and_spelled_as_on_the_page():
    text = r"我們今天研究橢圓。橢圓的焦點是 $\frac{1}{2}$、$\frac{3}{4}$，橢圓也叫 Ellipses。焦點很重要。"
    keywords = tokens({"title": "橢圓", "text": text})[0]["keywords"]
    assert keywords[:2] == ["橢圓", "焦點"]
    assert "Ellipses" in keywords
    assert not {"frac", "我們"} & set(keywords)


def test_the_abstract_is_the_sentences_that_say_most():
    telling = "椭圆是到两个焦点的距离之和为常数的点的轨迹。"
    filler = "上课铃响了。请同学们先坐好。书包放到桌子下面。今天天气不错。"
    summary = tokens({"title": "椭圆的焦点", "text": f"目录\n$$x^2+y^2=1$$\n{filler}\n{telling}"})[0]["abstract"]
    assert summary.endswith(telling)
    assert "$" not in summary
    assert len(tokens({"text": "椭圆" * 500})[0]["abstract"]) == KEYWORDS.abstract_length


def test_a_page_does_not_depend_on_its_batch():
    pages = [{"title": text[:8], "text": text} for text in pack_texts()[::9]]
    assert tokens(*pages) == [tokens(page)[0] for page in pages]
