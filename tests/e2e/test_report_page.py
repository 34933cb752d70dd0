"""report.html, used in headless Chromium as a person would use it."""
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest

from lab.browser import Browser
from lab.program import dutprof
from lab.reports import copy_stored, read_journal, spoil_texts, write_journal


@pytest.fixture(scope="module")
def window():
    with Browser() as started:
        yield started


@pytest.fixture
def browser(window):
    yield window
    window.assert_clean()


def show(browser, run, *more, status=0):
    result = dutprof("report", run, *more, status=status)
    browser.open(result.stdout.splitlines()[-1].split(maxsplit=1)[1])


def links(browser):
    return browser.run("return [...document.links].map((link) => link.href)")


def rows(browser):
    return browser.run("return Object.fromEntries(page.timeline.canvas.rows.map(({row}) => "
                       "[row.label, [...row.spans, ...row.marks ?? []].map((s) => s.label)]))")


def test_a_fleet_opens_on_the_device_in_trouble(browser, tmp_path):
    show(browser, copy_stored(tmp_path / "run"))
    assert browser.text("h1") == "app: 1 of 3 devices published"
    assert browser.text("#outcome h2") == "rack1-b"
    assert "connection reset by peer" in browser.text("#benchmarks pre")

    browser.click("#devices tbody tr")
    assert browser.text("#outcome h2") == "rack1-a"
    assert rows(browser)["benchmarks"] == ["startup", "requests", "requests, attempt 2",
                                           "transcode"]
    assert rows(browser)["steps"] == ["setup: stop the service", "teardown: start the service"]
    assert browser.text("#benchmarks s") == "8,443"
    assert "/opt/app/bin/app target 8,263 11.2%" in browser.text("#binaries")
    assert "73,848 samples; the minimum is 1,000" in browser.text("#gates")
    assert browser.find(".bandwidth-chart .trace").get_attribute("d")

    browser.click("#devices tbody tr:last-child")
    assert "Connection refused" in browser.text("#outcome")
    browser.driver.back()
    browser.settle()
    assert browser.text("#outcome h2") == "rack1-a"


def test_links_from_a_merged_report_reach_their_files(browser, tmp_path):
    run = copy_stored(tmp_path / "a b#1?%41:", ["rack1-a"], (1, 2))
    show(browser, run, "-o", tmp_path / "merged/deep", status=1)
    assert browser.text(".missing") == "shard 2/2 of app is missing"
    paths = {Path(unquote(urlparse(link).path)) for link in links(browser)}
    assert {run / "rack1-a/logs/requests.1.log", run / "rack1-a/journal.jsonl",
            run / "rack1-a/collected/1-bandwidth/bandwidth.csv"} < paths


def test_only_web_addresses_become_links(browser, tmp_path):
    run = copy_stored(tmp_path / "run", ["rack1-a"])
    urls = {"url": "https://store.invalid/app.bz2", "latest_url": "javascript:alert(1)",
            "manifest_url": "//store.invalid/x"}
    write_journal(run / "rack1-a", [{**record, **urls} for record in read_journal(run / "rack1-a")])
    show(browser, run)
    assert [link for link in links(browser) if not link.startswith(run.as_uri())] == [urls["url"]]
    assert "javascript:alert(1)" in browser.text("#outcome")


def test_hostile_text_stays_text(browser, tmp_path):
    run = copy_stored(tmp_path / "run", ["rack1-a"])
    spoil_texts(run / "rack1-a")
    show(browser, run)
    for part in ("h1", "#outcome", "#benchmarks pre", "#gates", "#binaries", "#files", "#facts"):
        assert "</script><img src=x onerror=alert(1)>" in browser.text(part)
    assert not browser.find_all("img") and len(browser.find_all("script")) == 2
    assert browser.run("return document.documentElement.scrollWidth <= innerWidth")


def test_a_run_that_was_killed_after_any_record_has_a_page(browser, tmp_path):
    run = copy_stored(tmp_path / "run", ["rack1-a"])
    records = read_journal(run / "rack1-a")
    for count in range(1, len(records)):
        (run / f"cut{count}").mkdir()
        write_journal(run / f"cut{count}", records[:count])
    (run / "rack1-a/journal.jsonl").unlink()
    show(browser, run, status=1)
    shown = browser.run("""return page.data.summary.devices.map((device) => {
        history.replaceState(null, "", `#${device.folder}`);
        dispatchEvent(new Event("hashchange"));
        return document.querySelector("#device").textContent; })""")
    assert "never began" in shown[0] and len(shown) == len(records)
    assert all("killed, or is still running" in text for text in shown[1:])
    assert any("startupunfinished" in text for text in shown)
