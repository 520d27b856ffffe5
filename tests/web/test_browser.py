import base64
import io
import re
import shutil
import zipfile

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from support.commands import wait_for
from support.drives import Drive
from support.office_files import png, word_parts, zipped
from support.sample_pictures import CONE_PROBLEM, CONE_TEXT, encoded
from support.served import logged, served
from support.word_sample import paragraph
from support.workspaces import build, store

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PHONE = {"width": 360, "height": 740}
PASTE = """bytes => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([new Uint8Array(bytes)], "image.png", { type: "image/png" }));
    document.querySelector("#q").dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="There is no `chromium` on PATH. Install it to test the page.")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--no-proxy-server"])


@pytest.fixture
def visit(browser, client):
    """Opens a path, and fails the test on any dialog, console error or request to another host."""
    faults = []

    def visit(path, server=client, **options):
        origin = str(server.base_url)
        page = browser.new_page(base_url=origin, **options)
        page.on("request", lambda request: request.url.startswith(origin) or faults.append(request.url))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(path)
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert not faults


def test_suggestions_follow_the_keyboard(visit):
    page = visit("/")
    box = page.get_by_role("combobox")
    expect(box).to_be_focused()
    page.keyboard.insert_text("dcsl")
    expect(page.get_by_role("option").first).to_have_text("等差数列")
    for key, value in (("ArrowDown", "等差数列"), ("ArrowUp", "dcsl"), ("ArrowDown", "等差数列")):
        page.keyboard.press(key)
        expect(box).to_have_value(value)
    page.keyboard.press("Escape")
    expect(page.get_by_role("listbox")).to_be_hidden()
    expect(box).to_have_value("dcsl")
    box.fill("等差数列")
    page.keyboard.press("Enter")
    expect(page.locator(".hit h2 mark").first).to_have_text("等差数列")
    page.wait_for_load_state()
    page.keyboard.press("/")
    expect(box).to_be_focused()


def test_suggestions_wait_for_the_input_method(visit):
    page = visit("/")
    page.focus("#q")
    keyboard = page.context.new_cdp_session(page)
    keyboard.send("Input.imeSetComposition", {"text": "dengcha", "selectionStart": 7, "selectionEnd": 7})
    page.wait_for_timeout(300)
    expect(page.get_by_role("listbox")).to_be_hidden()
    keyboard.send("Input.insertText", {"text": "等差"})
    page.get_by_role("option", name="等差数列", exact=True).click()
    expect(page).to_have_title("等差数列 - 课搜")


def test_a_phone_without_scripts_can_search_and_filter(visit):
    page = visit("/", viewport=PHONE, java_script_enabled=False)
    page.fill("#q", "数列")
    page.get_by_role("button", name="搜索").click()
    expect(page.locator(".hit")).to_have_count(10)
    expect(page.locator("#facets")).to_be_hidden()
    page.get_by_role("link", name="筛选", exact=True).click()
    box = page.locator(".brand").bounding_box()
    page.mouse.click(box["x"] + 5, box["y"] + 5)
    expect(page.locator("#facets")).to_be_hidden()
    expect(page).to_have_title("数列 - 课搜")
    page.get_by_role("link", name="筛选", exact=True).click()
    page.locator("#facets").get_by_role("link", name="教案").click()
    expect(page.locator(".hit")).to_have_count(1)


def test_nothing_is_wider_than_a_phone_and_nothing_crawled_runs(visit):
    page = visit("/", viewport=PHONE)
    for path in ("/", "/search?q=陷阱", "/search?q=椭圆", "/stored?url=http://school.test/1", "/search?q=数列"):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path


def test_a_paper_and_its_problems_fit_a_phone_and_open_in_place(visit, drive):
    page = visit("/search?unit=problem", drive, viewport={"width": 320, "height": 480})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    page.get_by_role("link", name="第5题").click()
    expect(page.locator(".current").first).to_be_in_viewport()
    expect(page.locator("h1")).not_to_be_in_viewport()
    expect(page.get_by_role("link", name="返回结果")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    with page.expect_download() as download:
        page.get_by_role("link", name="下载原件").click()
    assert download.value.suggested_filename == "单元 测试#1.docx"


def test_the_filters_are_two_tabs_and_a_link_away(visit):
    page = visit("/search?q=数列")
    for key in ("Tab", "Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.locator(".facets section a").first).to_be_focused()


def test_a_problem_is_copied_with_its_figure_and_an_unfolded_answer(visit, drive):
    page = visit("/search?q=二面角&unit=problem", drive, permissions=["clipboard-read"])

    def copied(form):
        page.locator(".copy").click()
        expect(page.locator(".copy")).to_have_text("已复制")
        return page.evaluate("async form => (await (await navigator.clipboard.read())[0].getType(form)).text()", form)

    assert copied("text/plain") == "2．如图，三棱锥的三条侧棱两两垂直，求二面角的余弦值。"
    page.get_by_text("答案与解析").click()
    html = copied("text/html")
    assert "data:image/png" in html and "建系" in html and "<mark" not in html


def test_a_copy_keeps_its_marks_and_says_what_it_lacks(visit, styled):
    def copied(query, said):
        page = visit(f"/search?q={query}&unit=problem", styled, permissions=["clipboard-read"])
        # Reading HTML back would parse its styles in the page, which refuses them.
        page.evaluate("addEventListener('copy', event => window.html = event.clipboardData.getData('text/html'))")
        page.locator(".copy").click()
        expect(page.locator(".copy")).to_have_text(said)
        return page.evaluate("window.html")

    assert re.search("text-emphasis: filled dot[^>]*>点<.*underline wavy[^>]*>浪<", copied("加点", "已复制"))
    assert "［缺图］" in copied("笔顺", "缺 1 处图片或公式，其余已复制")


def test_a_printed_problem_has_the_size_of_text_and_is_copied_as_printed(visit, printed):
    page = visit("/search?q=斜面&unit=problem", printed, permissions=["clipboard-read"])
    picture = page.locator(".stem img")
    expect(picture).not_to_have_attribute("width", "640")
    plain = Image.open(io.BytesIO(printed.get(page.locator(".stem a").get_attribute("href")).content))
    assert picture.bounding_box()["width"] == pytest.approx(plain.width / 2, abs=1)
    page.evaluate("addEventListener('copy', event => window.html = event.clipboardData.getData('text/html'))")
    page.locator(".copy").click()
    expect(page.locator(".copy")).to_have_text("已复制")
    (copied,) = re.findall('base64,([^"]+)', page.evaluate("window.html"))
    assert Image.open(io.BytesIO(base64.b64decode(copied))).convert("RGB").tobytes() == plain.convert("RGB").tobytes()
    page.set_viewport_size(PHONE)
    expect(picture).to_have_js_property("currentSrc", f"{picture.evaluate('picture => picture.src')}&width=22")


def test_a_groups_short_question_has_the_size_of_its_shared_text(visit, printed):
    pictures = visit("/search?q=洼地&unit=problem", printed).locator(".group .stem img")
    expect(pictures).to_have_count(3)
    for picture in pictures.all():
        expect(picture).not_to_have_attribute("width", "640")
        drawn = Image.open(io.BytesIO(printed.get(picture.get_attribute("src")).content))
        assert picture.bounding_box()["width"] == pytest.approx(drawn.width / 2, abs=1)


def test_a_prime_has_its_letters_size_and_an_apostrophe_is_narrow(visit, tmp_path):
    drive = Drive(tmp_path)
    drive.write("导数.md", "1．It’s easy. 求导数 $f'(x)$ 的值。\n\n2．求抛物线的准线。")
    drive.night()
    with served(drive.root, "search.log_queries=false") as server:
        stem = visit("/search?q=导数&unit=problem", server).locator(".stem").first
        letter, prime = stem.locator("msup mi").evaluate_all("all => all.map(it => getComputedStyle(it).fontSize)")
        assert float(prime[:-2]) == pytest.approx(float(letter[:-2]), abs=0.1)
        assert stem.locator(".latin").bounding_box()["width"] < 7


def test_figures_of_shapes_are_asked_for_one_by_one(browser, client):
    figures = "".join(f'<img src="/picture?name={n}&amp;shapes=True" loading="lazy">' for n in range(8))
    html = client.get("/").text.replace("</main>", f'<div class="text">{figures}</div></main>')
    page, held = browser.new_page(base_url=str(client.base_url)), []
    page.route("**/figures", lambda route: route.fulfill(body=html, content_type="text/html"))
    page.route("**/picture?*", lambda route: held.append(route))
    page.goto("/figures", wait_until="domcontentloaded")
    expect(page.locator(".text img[src]")).to_have_count(1)
    page.route("**/picture?*", lambda route: route.fulfill(status=404))
    page.wait_for_timeout(200)
    while held:
        held.pop().fulfill(status=404)
    expect(page.locator(".text img[src]")).to_have_count(8)
    page.close()


def test_a_card_whose_picture_does_not_come_says_so_and_opens_its_text(browser, printed):
    page = browser.new_page(base_url=str(printed.base_url))
    page.route("**/printed?*", lambda route: route.fulfill(status=403))
    page.goto("/search?q=斜面&unit=problem")
    expect(page.locator(".undrawn").first).to_be_visible()
    expect(page.locator(".recovered .text").first).to_contain_text("木块沿斜面", use_inner_text=True)
    page.locator(".copy").click()
    expect(page.locator(".copy")).to_contain_text("缺 1 处")


def test_a_photo_from_the_camera_or_a_paste_becomes_a_query_to_edit(visit, drive):
    page, photo = visit("/", drive), encoded(CONE_PROBLEM)
    text, patience = page.get_by_label("照片中的文字"), 60_000
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="拍照搜题").click()
    chooser.value.set_files({"name": "题.png", "mimeType": "image/png", "buffer": photo})
    expect(text).to_have_value(re.compile(CONE_TEXT), timeout=patience)
    whole, box = text.input_value(), page.locator("canvas").bounding_box()
    page.mouse.move(box["x"] + 1, box["y"] + 1)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"])
    with page.expect_response("**/api/photo", timeout=patience) as cropped:
        page.mouse.up()
    assert 0 < len(cropped.value.json()["query"]) < len(whole)
    page.get_by_role("button", name="取消").click()
    expect(text).to_be_hidden()

    page.evaluate(PASTE, list(photo))
    expect(text).to_have_value(whole, timeout=patience)
    text.fill("二面角")
    page.get_by_role("button", name="搜题目").click()
    expect(page.locator(".problem")).to_contain_text("三棱锥")


def test_the_demo_s_word_paper_is_a_bank_of_problems_with_figures(visit, demo):
    with served(demo, "search.log_queries=false") as server:
        page = visit("/", server)
        page.locator(".course li", has_text="立体几何").locator(".problems").click()
        card = page.locator(".problem", has_text="二面角").filter(has_text="期中测试卷")
        expect(card.locator(".from")).to_contain_text("第6题")
        expect(card.locator("mfrac")).to_be_hidden()
        card.locator("img").scroll_into_view_if_needed()
        expect(card.locator("img")).not_to_have_js_property("naturalWidth", 0, timeout=60_000)
        page.close()


def test_a_fraction_is_drawn_as_one(visit):
    page = visit("/search?q=求和公式")
    above, below = (part.bounding_box() for part in page.locator("mfrac > *").all())
    assert above["y"] + above["height"] <= below["y"]


@pytest.mark.parametrize(("scripts", "query"), [(True, "数量积"), (False, "平面向量")])
def test_a_click_is_logged_once(visit, school_library, scripts, query):
    page = visit(f"/search?q={query}", java_script_enabled=scripts)
    page.locator(".hit h2 a").click()
    expect(page.locator(".sheet")).to_be_visible()

    def clicks():
        return [row for row in logged(school_library, "query", "event", "rank") if row[:2] == (query, "click")]

    assert wait_for(clicks, 20) == [(query, "click", 1)]


def test_the_page_that_waits_for_screening_starts_the_download_and_says_so(browser, tmp_path, monkeypatch):
    body = zipped(word_parts(paragraph("求圆锥的侧面积。")) | {"word/media/1.png": png()})
    store(tmp_path, {"http://a.test/1.docx": ("", body)})
    build(tmp_path, "ocr.max_minutes=0")
    monkeypatch.setattr("kesou.web.screening.WAIT_SECONDS", 0)
    with served(tmp_path) as client, browser.new_page(base_url=str(client.base_url)) as page:
        with page.expect_download(timeout=60_000) as download:
            assert page.goto("/file?url=http://a.test/1.docx").status == 503
        assert download.value.path().read_bytes() == body
        expect(page.get_by_role("status").get_by_role("heading")).to_have_text("筛查完毕，已开始下载")


def test_a_group_is_one_card_that_is_copied_whole_or_by_the_question(visit, tmp_path):
    shared = "某河发源于山区，上游修建水库以后，山前平原的河段多年断流。据此完成1～2题。"
    asked = ["1．断流的原因是（ ）\nA．灌溉 B．降水", "2．洼地增多以后可能出现（ ）\nA．沙化 B．盐碱化"]
    drive = Drive(tmp_path)
    drive.write("河流.txt", "\n".join([shared, *asked]))
    drive.write("河流答案.txt", "参考答案\n1．A\n2．B")
    drive.night()
    with served(drive.root, "search.log_queries=false") as server:
        page = visit("/search?q=洼地&unit=problem", server, permissions=["clipboard-read"])
        expect(page.locator(".problem .from")).to_contain_text("第1-2题")
        expect(page.locator(".question.matching")).to_contain_text("洼地增多")
        expect(page.locator(".joined")).to_have_text(["答案来自 河流答案"] * 2)
        for button, parts in ((".actions .copy", asked), (".matching .copy", asked[1:])):
            page.locator(button).click()
            expect(page.locator(button)).to_have_text("已复制")
            assert page.evaluate("navigator.clipboard.readText()") == "\n".join([shared, *parts])


def test_a_problem_is_picked_without_leaving_the_results_and_downloaded(visit, tmp_path):
    drive = Drive(tmp_path)
    drive.write("周练.txt", "1．已知等差数列的首项为1，求公差。\n2．已知椭圆的长轴为4，求离心率。\n3．求圆锥的体积。")
    drive.night()
    with served(drive.root, "search.log_queries=false") as server:
        page = visit("/search?q=椭圆&unit=problem", server)
        page.get_by_role("button", name="加入试题篮").click()
        expect(page.locator("#basket b")).to_have_text("1")
        page.reload()
        expect(page.get_by_role("button", name="已加入")).to_be_visible()
        page.locator("#basket").click()
        page.get_by_role("spinbutton").first.fill("7")
        page.keyboard.press("Tab")
        expect(page.get_by_role("heading", level=1)).to_contain_text("1 题，7 分")
        page.get_by_label("标题").fill("椭圆周练")
        with page.expect_download() as download:
            page.get_by_role("button", name="下载 Word").click()
        assert download.value.suggested_filename == "椭圆周练（含答案）.docx"
        assert "离心率" in zipfile.ZipFile(download.value.path()).read("word/document.xml").decode()
