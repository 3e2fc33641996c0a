"""The HTML report in a real browser."""

import base64
import io
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

import hxdsl
from tests.project import write_instances

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.startswith("http") and faults.append(request))
    yield page
    page.close()
    assert not faults


def shown_witness(page):
    encoded = page.get_attribute(".witness img", "src").partition(",")[2]
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(encoded))))[..., 0].ravel()


def test_pointing_and_the_keyboard_show_each_witness(game, page):
    result = hxdsl.load("build/game").explain(card=["0.png", "1.png"], turn=0)
    result.to_html("page.html")
    reason = result.inputs[0]
    page.goto((game / "page.html").as_uri())
    assert page.inner_text("h2") == 'played = "<b>one"'
    assert "rel played(l)" in page.inner_text(".tree")

    def check(feature):
        assert f"row {feature // 6}, column {feature % 6}" in page.inner_text(".witness figcaption")
        assert (shown_witness(page) == np.rint(255 * reason.witnesses[feature].point)).all()

    page.keyboard.press("Tab")
    for feature in reason.features:
        check(feature)
        page.keyboard.press("ArrowRight")
    box, (row, column) = page.locator(".probe").bounding_box(), divmod(reason.features[1], 6)
    page.mouse.move(
        box["x"] + box["width"] * (column + 0.5) / 6, box["y"] + box["height"] * (row + 0.5) / 6
    )
    check(reason.features[1])


def test_a_batch_lists_wrong_decisions_first_and_opens_by_keyboard(game, hxc, page):
    write_instances(game / "many.jsonl", 6, broken={1}, wrong={4})
    hxc("explain", "build/game", "--instances", "many.jsonl", "--html", "page.html")
    page.goto((game / "page.html").as_uri())
    numbers = page.locator("summary.row > span:first-child").all_inner_texts()
    assert numbers == ["4", "1", "0", "2", "3", "5"]
    assert page.locator(".plot").count() == 3
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert "The model is wrong here" in page.inner_text("details.card[open]")
