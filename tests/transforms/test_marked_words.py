import kesou
from support.office_files import word_file
from support.word_sample import paragraph, run
from support.workspaces import build


def sheet(dotted, lined):
    def marked(text, word, properties):
        before, _, after = text.partition(word)
        return paragraph(before, run(word, properties), after)

    return word_file(
        marked("1．解释加点的词：故人具鸡黍，邀我至田家。（2分）", dotted, '<w:em w:val="dot"/>')
        + marked("2．请把这句话译成现代汉语：学而不思则罔，思而不学则殆。（2分）", lined, '<w:u w:val="single"/>')
    )


def test_questions_that_differ_in_the_marks_that_they_ask_about_are_not_folded(tmp_path):
    (drive := tmp_path / "drive").mkdir()
    (drive / "甲.docx").write_bytes(sheet("故", "罔"))
    (drive / "乙.docx").write_bytes(sheet("具", "殆"))
    (root := tmp_path / "library").mkdir()
    kesou.import_paths(root, [drive])
    build(root)
    library = kesou.open(root)
    assert library.search("邀我至田家").total == library.search("邀我至田家", unit="problem").total == 2
    assert library.search("思而不学则殆", unit="problem").total == 1
