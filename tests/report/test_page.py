import os
import shutil
from dataclasses import replace

import pytest

from segtool.report.gallery import Entry, report_html
from segtool.runs.summary import write_report
from segtool.storage.run_folder import RunFolder
from tests.report.runs import CLASSES, add_failure, add_image, make_record

playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
expect = playwright.expect

ODD_NAMES = [
    "</script><img src=x onerror=alert(1)>",
    "a #1?x=%20&b",
    'it\'s "so" {{ 7 }}',
    "back\\slash",
    "deep/ér/写真",
    "javascript:alert(1)",
    "<!--<script>",
    os.fsdecode(b"caf\xe9"),
]


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """A run that was moved after its report was written."""
    folder = RunFolder(tmp_path_factory.mktemp("report") / "run")
    add_image(folder, "img10", mean_confidence=0.4, notes=("<b>too flat</b>",))
    add_image(folder, "img9", mean_confidence=None, tree=(), method="pdc")
    add_image(folder, "lost", mean_confidence=0.6, classes=(CLASSES[0], replace(CLASSES[1], pixels=0, regions=0)))
    folder.leaves("lost").unlink()
    for name in ODD_NAMES:
        add_image(folder, name)
    add_failure(folder, "broken", "<i>not</i> an image")
    write_report(folder)
    return RunFolder(folder.root.rename(folder.root.with_name("moved #2"))).report


@pytest.fixture
def page(browser, report):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog) or dialog.dismiss())
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request))
    page.goto(report.as_uri())
    yield page
    page.close()
    assert not faults


def names(page):
    return page.locator(".card b").all_text_contents()


def test_odd_names_stay_text_and_their_pictures_load(page):
    assert {*ODD_NAMES[:-1], "caf\\xe9"} < set(names(page))
    page.locator("button.card").first.click()
    for _ in range(len(ODD_NAMES) + 3):
        assert page.evaluate("Promise.all([plain, overlay].map(i => i.decode().then(() => i.naturalWidth)))") == [
            80,
            80,
        ]
        if page.text_content("#name") not in ("img9", "lost"):
            page.locator("#level").fill("4")
            expect(page.locator("#legend .swatch")).to_have_count(4)
        page.evaluate("document.getElementById('next').click()")


def test_the_gallery_sorts_and_filters(page):
    assert names(page).index("img9") + 1 == names(page).index("img10")
    page.select_option("#sort", "least confident")
    assert names(page)[:2] == ["img10", "lost"]
    assert names(page)[-2:] == ["broken", "img9"]
    page.fill("#search", "FLAT")
    assert names(page) == ["img10"]
    page.click("#show-failed")
    assert page.locator(".card .reason").all_text_contents() == ["<i>not</i> an image"]


def test_classes_of_a_shared_model_that_an_image_lacks_are_not_counted(page):
    page.select_option("#show", "1 class")
    assert names(page) == ["lost"]


def test_an_image_shows_its_legend_notes_and_settings_and_fades(page):
    page.click(".card[title=img10]")
    assert page.locator("#legend td:nth-child(2)").all_text_contents() == ["25.0%", "75.0%"]
    assert page.text_content("#notes") == "<b>too flat</b>"
    assert "anneal.cooling" in page.text_content("#settings")
    page.locator("#opacity").fill("30")
    expect(page.locator("#classes")).to_have_css("opacity", "0.3")
    page.focus("#close")
    page.keyboard.press("ArrowLeft")
    assert page.text_content("#name") == "img9"
    expect(page.locator("#tree")).to_be_hidden()


def test_the_level_slider_draws_each_level_beside_the_stability_plot(page):
    page.click(".card[title=img10]")
    assert "0.144 to 0.866" in page.text_content("#level-note")
    assert page.locator("#stability .range").count() == 3
    page.locator("#level").fill("3")
    expect(page.locator("#legend td:nth-child(2)")).to_have_text(["10.0%", "75.0%", "15.0%"])
    assert "No λ" in page.text_content("#level-note")
    third = page.evaluate("[...cut.getContext('2d').getImageData(14, 30, 1, 1).data]")
    assert third == pytest.approx([240, 228, 66, 102], abs=2)
    page.locator("#stability .range.chosen").dispatch_event("click")
    expect(page.locator("#overlay")).to_be_visible()


def test_an_image_whose_leaves_are_gone_keeps_its_overlay(page):
    page.click(".card[title=lost]")
    expect(page.locator("#level")).to_be_disabled()
    expect(page.locator("#overlay")).to_be_visible()


def test_a_phone_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.locator("button.card").first.click()
    assert page.evaluate("document.querySelector('.columns').scrollWidth") <= 360


def test_a_long_name_keeps_its_end_in_view(page, tmp_path):
    entry = Entry(make_record("plate/" * 30 + "well_0042"), "", "", "")
    (tmp_path / "long.html").write_bytes(report_html("long", [entry], []))
    page.goto((tmp_path / "long.html").as_uri())
    expect(page.get_by_text("well_0042", exact=True)).to_be_in_viewport(ratio=1)


def test_five_thousand_images_make_only_one_page_of_cards(page, tmp_path):
    record = make_record("x")
    entries = [Entry(replace(record, name=f"n{n}"), "", "", "") for n in range(5000)]
    (tmp_path / "many.html").write_bytes(report_html("many", entries, []))
    page.goto((tmp_path / "many.html").as_uri())
    assert (page.text_content("#count"), len(names(page))) == ("5,000 images", 120)
    page.select_option("#page", index=41)
    assert names(page)[-1] == "n4999"
