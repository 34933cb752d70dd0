"""The timeline's page, used in headless Chromium as a person would use it."""
import pytest

from lab.browser import Browser
from lab.logs import AMD, SAVU, savu
from lab.program import dutprof


@pytest.fixture(scope="module")
def browser():
    with Browser() as window:
        yield window


@pytest.fixture
def show(browser, tmp_path):
    def load(log, *flags, theme="light"):
        dutprof("logs", "timeline", log, "-o", tmp_path / "page.html", *flags)
        browser.open(tmp_path / "page.html", theme)
    yield load
    browser.assert_clean()


def view(browser):
    shown = browser.run("return page.timeline.canvas.view")
    return shown["from"], shown["to"]


def point(browser, row, seconds):
    return browser.run("const {canvas} = page.timeline;"
                       "return [canvas.xOf(arguments[1]), canvas.rows[arguments[0]].top + 12]",
                       row, seconds)


def pixel(browser, x, y):
    """Read from a copy, since Chromium warns of reading a canvas twice."""
    return browser.run("const pen = document.createElement('canvas').getContext('2d');"
                       "pen.drawImage(page.timeline.canvas.element, ...arguments);"
                       "return [...pen.getImageData(0, 0, 1, 1).data]", -round(x), -round(y))


def drag(browser, x, to_x, y, **details):
    for kind, at in [("mousePressed", x), ("mouseMoved", to_x), ("mouseReleased", to_x)]:
        browser.mouse(kind, "canvas", at, y, button="left", clickCount=1, **details)


def test_hover_zoom_pan_and_search(browser, show):
    show(SAVU / "mpi_verbose.log")
    x, y = point(browser, 1, 3.5)
    whole, colour = view(browser), pixel(browser, x, y)
    assert colour != pixel(browser, *point(browser, 1, 1.1))
    browser.hover("canvas", x, y)
    assert browser.text(".tooltip").startswith("filter frames\n1.5 s \u00b7 at 2.6 s \u00b7 M001")

    browser.mouse("mouseWheel", "canvas", x, y, deltaX=0, deltaY=-400)
    start, end = view(browser)
    assert start < 3.5 < end and end - start == pytest.approx((whole[1] - whole[0]) / 4)
    drag(browser, x - 200, x, y)
    assert view(browser)[0] < start - 0.1
    browser.click("[aria-label='Show everything']")
    assert view(browser) == pytest.approx(whole)
    drag(browser, point(browser, 0, 2)[0], x, y, modifiers=8)
    assert view(browser) == pytest.approx((2, 3.5), abs=0.02)
    browser.find("canvas").send_keys("0")

    browser.find("input").send_keys("LOAD")
    browser.settle()
    assert browser.text(".timeline-matches") == "2 matches" and pixel(browser, x, y) != colour
    browser.find("input").send_keys("\n\n")
    assert browser.text(".timeline-matches") == "2 of 2"
    assert browser.text(".timeline-picked").startswith("load frames\n1.4 s")


def test_the_tables(browser, show):
    show(SAVU / "mpi_verbose.log")
    assert browser.text("#longest tbody tr") == "2.5 s M000 GPU0 filter frames 5"
    assert browser.text("#open tbody tr") == "\u2265 250 ms M000 GPU0 write frames 7"
    assert browser.text("#memory tbody") == "SampleBlur M000 GPU0 210 480 270"
    browser.click("#memory option:last-child")
    assert browser.text("#memory tbody") == "SampleBlur M001 CPU0 205 333 128"
    assert "M001 node-b.example CPU0" in browser.text("#hosts")
    browser.click("#longest tbody tr")
    assert "line 5" in browser.text(".timeline-picked")


def test_a_traceback_and_a_hang_are_in_plain_sight(browser, show):
    show(SAVU / "traceback_and_launcher_noise.log")
    assert "raise ValueError(why)" in browser.text("#events")
    show(AMD / "v5_rocm7_pid_tid_0x.log")
    assert "hipStreamSynchronize" in browser.text("#open")
    assert "hipErrorOutOfMemory" in browser.text("#failed")


def test_themes(browser, show):
    show(SAVU / "mpi_verbose.log", theme="dark")
    assert max(pixel(browser, 1, 1)[:3]) < 60
    browser.click("#theme")
    assert min(pixel(browser, 1, 1)[:3]) > 240


def test_text_stays_text(browser, show, tmp_path):
    texts = ["<!--<script>", "</script><b>one</b> & it's \\", "<img src=x onerror=f()>\u2028."]
    log = tmp_path / "<b>&amp;.log"
    log.write_text("".join(savu(time, text, process="<i>") for time, text in enumerate(texts)))
    show(log, "-i", "<u>")
    shown = browser.run("return document.querySelector('.columns').textContent")
    assert all(text in shown for text in texts) and browser.text("h1") == log.name
    assert not browser.find_all("b, i, u, img")


def test_merging_is_announced(browser, show, tmp_path):
    (tmp_path / "run.log").write_text("".join(savu(time, "step") for time in range(1000)))
    show(tmp_path / "run.log", "--max-spans", 100)
    assert "1,000 spans are more than the limit of 100" in browser.text(".note")
    browser.hover("canvas", *point(browser, 0, 0.5))
    assert "merged spans" in browser.text(".tooltip")
