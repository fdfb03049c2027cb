"""The fleet report in a real browser. `pytest -k picture --basetemp=DIR` leaves the README's picture in DIR."""

import shutil

import pytest
from ansible_collections.gfxfleet.rocm.plugins.plugin_utils._report import fleet, page
from playwright.sync_api import sync_playwright

from tests.fixtures import fleet as fleets

HOSTILE = "</td></pre><script>document.title='run'</script><img src=x onerror=\"document.title='run'\">{{ 7*7 }}&amp;"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report. At the end, none may have logged an error or asked for another file."""
    complaints = []

    def opened(records, **context):
        path = tmp_path / "fleet.html"
        path.write_text(page.render(fleet.document(records, "2026-01-01 09:00 UTC")), "utf-8")
        tab = browser.new_page(viewport={"width": 1400, "height": 600}, **context)
        tab.on("console", lambda message: complaints.append(message.text))
        tab.on("pageerror", lambda error: complaints.append(str(error)))
        tab.on("request", lambda request: request.url == path.as_uri() or complaints.append(request.url))
        tab.goto(path.as_uri())
        return tab

    yield opened
    assert complaints == []


def names(tab):
    return tab.locator("tbody:not([hidden]) .host th").all_text_contents()


def test_trouble_comes_first_and_a_click_shows_the_fix_for_the_picture(show, tmp_path):
    tab = show(fleets.example(tmp_path))
    assert names(tab) == ["chat-4", "stt-1", "chat-3", "embed-2", "chat-1", "chat-2", "embed-1"]
    fix = tab.locator("code", has_text="sudo sed")
    assert not fix.is_visible()
    tab.get_by_role("button", name="chat-4").press("Enter")
    assert fix.is_visible()
    tab.evaluate("document.activeElement.blur()")
    tab.screenshot(path=tmp_path / "fleet-report.png", full_page=True)


def test_filters_combine(show, tmp_path):
    tab = show(fleets.example(tmp_path))
    tab.get_by_role("button", name="drifting").click()
    assert names(tab) == ["chat-3", "embed-2"]
    tab.get_by_role("searchbox").fill("GFX90A  7.1")
    assert names(tab) == ["embed-2"]
    tab.get_by_role("searchbox").fill("")
    tab.get_by_role("button", name="speaches ignores").click()
    assert names(tab) == ["stt-1"]
    assert tab.locator("output").text_content() == "1 of 7 shown"


def test_500_hosts_sort_by_number_and_fit_the_window(show, tmp_path):
    tab = show(fleets.large(tmp_path, 500))
    heading = tab.locator("thead").get_by_role("button", name="Host")
    heading.click()
    assert names(tab) == [f"gpu-{number}" for number in range(500)]
    heading.click()
    assert names(tab)[0] == "gpu-499"
    tab.get_by_role("button", name="Memory in use").click()
    assert "38 / 48 GiB" in tab.locator(".host").last.text_content()
    tab.locator(".host").last.scroll_into_view_if_needed()
    assert 0 <= heading.bounding_box()["y"] < 20
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_text_from_a_host_stays_text(show, tmp_path):
    def hostile(value, key=None):
        if isinstance(value, dict):
            return {name: hostile(one, name) for name, one in value.items()}
        if isinstance(value, list):
            return [hostile(one) for one in value]
        return f"\"'>`{HOSTILE}`" if isinstance(value, str) and key != "status" else value

    records = fleets.example(tmp_path)
    records[HOSTILE] = hostile(records["chat-4"])
    tab = show(records)
    assert HOSTILE in names(tab)
    assert tab.title().startswith("GPU fleet")
    assert (tab.locator("script").count(), tab.locator("img").count()) == (1, 0)


def test_without_scripts_all_is_still_there_to_read(show, tmp_path):
    records = {**fleets.example(tmp_path), "lost": fleet.host_record({"msg": "No route to host"}, {})}
    tab = show(records, java_script_enabled=False)
    assert tab.locator("code", has_text="sudo sed").is_visible()
    assert tab.locator("pre", has_text="No route to host").is_visible()
