import re
import shutil
import sys
from dataclasses import replace
from urllib.parse import unquote, urlsplit

import pytest

from segtool.report.gallery import Entry, report_html
from segtool.report.overlay import TINT
from segtool.runs.summary import write_report
from segtool.storage.run_folder import RunFolder
from tests.report.runs import CLASSES, add_failure, add_image, add_shared, make_record

playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
expect = playwright.expect

FILES = "labels/img10.png", "levels/img10/k04.png", "previews/img10.jpg"
ODD_NAMES = [
    "</script><img src=x onerror=alert(1)>",
    "a #1?x=%20&b",
    'it\'s "so" {{ 7 }}',
    "back\\slash",
    "deep/ér/写真",
    "javascript:alert(1)",
    "<!--<script>",
    "caf\udce9",
]


@pytest.fixture(scope="module")
def browser():
    if sys.platform != "linux":
        pytest.skip("the page's tests use names of files that only Linux takes")
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """A run that was moved after its report was written."""
    folder = RunFolder(tmp_path_factory.mktemp("report") / "run")
    add_image(folder, "img10", mean_confidence=0.4, notes=("<b>too flat</b>",), files=FILES)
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
    expect(page.locator("#show")).to_have_value("failed")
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
    assert third == pytest.approx([0, 114, 178, 255 * TINT], abs=2)  # the larger part of class 1 stays blue
    sliver = page.evaluate("[...cut.getContext('2d').getImageData(3, 30, 1, 1).data]")
    assert sliver == pytest.approx([240, 228, 66, 255 * TINT], abs=2)
    assert "--levels all" in page.text_content("#level-file")
    page.locator("#stability .range.chosen").dispatch_event("click")
    expect(page.locator("#overlay")).to_be_visible()


def test_an_image_whose_leaves_are_gone_keeps_its_overlay(page):
    page.click(".card[title=lost]")
    expect(page.locator("#level")).to_be_disabled()
    expect(page.locator("#status")).to_have_text("previews/lost.js is missing or damaged.")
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
    page.locator("button.card").first.click()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Escape")
    expect(page.locator("#page")).to_have_value("41")
    expect(page.locator(".card[title=n4919]")).to_be_focused()
    expect(page.locator(".card[title=n4919]")).to_be_in_viewport()


def test_back_and_forward_keep_the_list_and_its_controls_together(page):
    def shown():
        return page.input_value("#search"), page.input_value("#sort"), names(page)

    everything = shown()
    page.locator("#search").press_sequentially("img")
    page.select_option("#sort", "least confident")
    steps = [everything, ("img", "name", [name for name in everything[2] if "img" in name]), shown()]
    assert steps[2][2][0] == "img10"
    for move, step in ((page.go_back, 1), (page.go_back, 0), (page.go_forward, 1), (page.go_forward, 2)):
        move()
        assert shown() == steps[step]
    page.reload()
    assert shown() == steps[2]
    page.goto("data:text/html,elsewhere")
    page.go_back()
    assert shown() == steps[2]


def test_a_reload_keeps_the_open_image_its_level_and_its_zoom_and_back_closes_it(page):
    page.click(".card[title=img9]")
    page.click("#next")
    page.locator("#level").fill("3")
    page.click("#zoom-in")
    page.wait_for_url(re.compile("view=2_"))
    box = page.locator("#view").bounding_box()
    page.reload()
    expect(page.locator("#legend .swatch")).to_have_count(3)
    assert (page.text_content("#name"), page.locator("#view").bounding_box()) == ("img10", box)
    page.go_back()
    expect(page.locator("#detail")).to_be_hidden()
    expect(page.locator(".card[title=img10]")).to_be_focused()
    page.go_forward()
    expect(page.locator("#level")).to_be_visible()


def test_a_link_opens_an_image_and_closing_it_stays_in_the_report(page, report):
    page.goto("data:text/html,elsewhere")
    page.goto(report.as_uri() + "#image=img10&sort=nonsense&page=x&level=99&view=a_b")
    expect(page.locator("#level-k")).to_have_text("k = 4")
    page.click("#close")
    expect(page.locator(".card[title=img10]")).to_be_focused()
    assert "image=" not in page.url


def test_the_wheel_zooms_about_the_pointer_and_dragging_pans(page):
    def under(x, y):
        box = page.locator("#view").bounding_box()
        return (x - box["x"]) / box["width"], (y - box["y"]) / box["height"]

    page.click(".card[title=img10]")
    fitted, point = page.locator("#view").bounding_box(), under(400, 300)
    page.mouse.move(400, 300)
    page.mouse.wheel(0, -300)
    page.wait_for_url(re.compile("view=2_"))
    assert under(400, 300) == pytest.approx(point, abs=0.002)
    page.mouse.down(), page.mouse.move(340, 260), page.mouse.up()
    assert under(340, 260) == pytest.approx(point, abs=0.002)
    page.keyboard.press("0")
    assert page.locator("#view").bounding_box() == fitted


def test_an_image_links_to_its_files_and_a_level_to_its_map(page):
    page.click(".card[title=img10]")
    assert page.locator("#files a").all_text_contents() == [*FILES[:2], "records/img10.json"]
    expect(page.locator("#level-file a")).to_have_attribute("href", FILES[0])
    page.locator("#level").fill("4")
    expect(page.locator("#level-file a")).to_have_attribute("href", FILES[1])


def test_the_arrows_step_on_after_a_slider_was_dragged(page):
    page.click(".card[title=img10]")
    page.click("#opacity")
    expect(page.locator("#stage")).to_be_focused()
    page.keyboard.press("ArrowLeft")
    assert page.text_content("#name") == "img9"


def test_a_second_card_on_a_narrow_window_starts_at_its_picture(page):
    page.set_viewport_size({"width": 360, "height": 500})
    page.click(".card[title=img10]")
    page.locator("summary").scroll_into_view_if_needed()
    page.click("#close")
    page.click(".card[title=lost]")
    expect(page.locator("#stage")).to_be_in_viewport(ratio=1)


def test_a_slow_or_missing_picture_is_a_blank_and_a_message(browser, report):
    page, held = browser.new_page(), []  # files cannot be held back, so the test answers each request itself
    page.route("**/*", lambda route: route.fulfill(path=report.parent / unquote(urlsplit(route.request.url).path[1:])))
    page.route("**/previews/img10.jpg", lambda route: held.append(route))
    page.goto("http://localhost/report.html#search=img+.png&image=img9")
    expect(page.locator("#status")).to_be_hidden()
    page.click("#next")
    expect(page.locator("#status")).to_have_text("Loading…")
    assert page.evaluate("plain.naturalWidth") == 0
    while not held:
        page.wait_for_timeout(10)
    held[0].abort()
    expect(page.locator("#status")).to_have_text("previews/img10.jpg is missing or damaged.")
    page.close()


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("img9.png", ["img9"]),
        (" img9 ", ["img9"]),
        ("e\u0301r/写", ["deep/ér/写真"]),
        ("flat img", ["img10"]),
        ("zz", []),
    ],
)
def test_a_search_finds_what_was_meant_or_says_that_nothing_matches(page, typed, found):
    page.fill("#search", typed)
    assert names(page) == found
    assert page.locator("#no-match").is_visible() == (not found)


def test_a_guided_run_shows_names_units_shares_and_where_to_paint(page, tmp_path):
    folder = RunFolder(tmp_path)
    for name, share in (("a", 0.1), ("b", 0.2), ("c", 0.6)):
        add_shared(folder, name, share, confusions=((0.7, 0.3), (0.0, 1.0)), mean_confidence=1 - share, planes=9)
    write_report(folder)
    page.goto(folder.report.as_uri())
    assert page.locator("#shares tr:nth-child(2) td").all_text_contents() == ["1 =ferrite", "30.0%", "26.5%", ""]
    assert re.findall(r"M(\S+) ", page.locator("#shares [stroke-linecap]").first.get_attribute("d")) == [
        "0.1",
        "0.2",
        "0.6",
    ]
    assert page.locator("#accuracy td:nth-child(2)").all_text_contents() == ["70.0%", "100.0%"]
    assert "30% of =ferrite is taken for <b>slag</b>" in page.text_content("#confused")
    page.click("#least-sure a")
    assert page.text_content("#name") == "c"
    assert page.locator("#legend td:last-child").all_text_contents() == ["120.5 µm²", "0.0002 µm²"]
    assert all(fact in page.text_content("#facts") for fact in ("phases", "9 planes"))
