import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support.commands import wait_for
from support.served import logged

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PHONE = {"width": 360, "height": 740}

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="There is no `chromium` on PATH. Install it to test the page.")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--no-proxy-server"])


@pytest.fixture
def visit(browser, client):
    """Opens a path, and fails the test on any dialog, console error or request to another host."""
    origin, faults = str(client.base_url), []

    def visit(path, **options):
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
    page.get_by_role("link", name="筛选").click()
    page.locator("#facets").get_by_role("link", name="教案").click()
    expect(page.locator(".hit")).to_have_count(1)


def test_nothing_is_wider_than_a_phone_and_nothing_crawled_runs(visit):
    page = visit("/", viewport=PHONE)
    for path in ("/", "/search?q=陷阱", "/search?q=椭圆", "/stored?url=http://school.test/1", "/search?q=数列"):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path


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
