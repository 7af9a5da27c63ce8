"""The HTML report in headless Chromium."""

import shutil
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from harness import Unsupported
from harness.evidence import Result, read_bundle, write_reports
from harness.evidence.bundle import write_bundle
from harness.evidence.recording import RecordedEntry, RecordedHost

STORED = read_bundle(Path(__file__).parent / "bundles/format-1")
START = STORED.recording.entries[0].time


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        raise Unsupported("There is no `chromium` on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        )


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report on its own, away from its bundles. It must load nothing and log nothing."""
    page, requests, complaints = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    alone = tmp_path / "alone.html"

    def show(*results, notes=None):
        shutil.copy(write_reports(tmp_path / "out", results, notes), alone)
        page.goto(alone.as_uri())
        return page

    yield show
    page.close()
    assert (requests, complaints) == ([alone.as_uri()], [])


def stored_with(folder, result=STORED.result, **recording):
    bundle = replace(STORED, result=result, recording=replace(STORED.recording, **recording))
    return replace(result, bundle=write_bundle(folder, bundle, {}))


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2


def test_the_table_shows_verdicts_and_leads_to_each_test(show):
    bug = Result("htcondor-2730::test_it", "23.9", "passed", reported="23.9.6", verdict="reproduced")
    fixed = replace(bug, version="25.14", reported="25.14.1", verdict="fixed", outline=STORED.recording)
    page = show(bug, fixed, notes={"Departures from production": ["NUM_CPUS = 2"]})

    expect(page.locator("thead th")).to_have_text(["Scenario", "23.9.6 asked: 23.9", "25.14.1 asked: 25.14"])
    expect(page.locator("tbody td")).to_have_text(["reproduced", "fixed"])
    expect(page.locator(".note")).to_contain_text("NUM_CPUS = 2")
    page.get_by_role("link", name="fixed").click()
    expect(page.locator("#test-2 .lanes .label")).to_have_count(3)


def test_faults_events_and_the_failure_lie_at_their_times(show):
    page = show(STORED.result)

    expect(page.locator(".lanes .label")).to_have_text(["ap23.9.6", "ep123.9.6", "job 1.0ap"])
    expect(page.locator(".lane.failed .label")).to_have_text("job 1.0ap")
    expect(page.locator(".span.failure")).to_contain_text("Expected job 1.0 to complete")
    expect(page.locator(".missing")).to_contain_text("queue.ads")
    # The fault lasts from 3 to 9 s, the expectation from 4 to 8 s, and the job is held at 6 s.
    held = centre(page.locator(".mark.setback"))
    assert centre(page.locator(".span.fault")) == pytest.approx(held, abs=2)
    assert centre(page.locator(".span.failure")) == pytest.approx(held, abs=2)
    assert page.locator(".tick", has_text="12:00:06").bounding_box()["x"] == pytest.approx(held, abs=2)


def test_lines_can_be_filtered_and_a_mark_leads_to_its_line(show):
    page = show(STORED.result)
    sources = page.locator(".line .source")

    page.get_by_label("Filter lines").fill("NO SPACE")
    expect(sources).to_have_text(["StarterLog.slot1_1"])
    page.get_by_label("Filter lines").fill("")
    page.get_by_label("Log or event").select_option("SchedLog")
    expect(sources).to_have_text(["SchedLog"])
    page.locator(".mark.setback").click()
    expect(page.locator(".line.current .source")).to_have_text("JOB_HELD")
    page.get_by_label("Only events").check()
    expect(page.locator(".log-count")).to_have_text("6 of 7 lines")
    page.locator(".lanes .label", has_text="job 1.0").click()
    expect(sources).to_have_text(["SUBMIT", "EXECUTE", "JOB_HELD"])


def test_dragging_zooms(show):
    page = show(STORED.result)
    box = page.locator(".span.failure").bounding_box()
    page.mouse.move(box["x"], box["y"] + 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"], box["y"] + 2)
    page.mouse.up()
    expect(page.locator(".mark.event")).to_have_count(0)
    page.get_by_role("button", name="The test").click()
    expect(page.locator(".mark.event")).to_have_count(2)


def test_text_stays_text(show, tmp_path):
    text = '</script><!--<script></pre><u id="markup">&amp;\'</u>{{ 1 }}'
    result = Result(text, text, "failed", f"{text}\nmore", text, text, text, [text], text)
    entries = [
        RecordedEntry("log", START, "ap", "SchedLog", text),
        RecordedEntry("fault", START, "ap", text, "injecting"),
    ]
    page = show(stored_with(tmp_path, result, entries=entries), notes={text: [text]})

    for selector in (".headline", ".line.log .text", ".span.fault", ".span.failure", ".note li", "tbody th"):
        assert page.locator(selector).text_content() == text
    expect(page.locator("u")).to_have_count(0)


def test_a_large_pool_keeps_the_page_small_and_everything_within_reach(show, tmp_path):
    hosts = [RecordedHost(f"ep{n}") for n in range(100)]
    kinds = ("SUBMIT", "EXECUTE", "IMAGE_SIZE", "JOB_TERMINATED")
    moments = [START + timedelta(milliseconds=n) for n in range(10_000)]
    events = [
        RecordedEntry("event", t, "ep0", f"1.{n // 4}", event=kinds[n % 4]) for n, t in enumerate(moments)
    ]
    lines = [
        RecordedEntry("log", t, f"ep{n % 100}", "StartLog", f"line {n}.") for n, t in enumerate(moments * 5)
    ]
    fault = RecordedEntry("fault", START, "ep77", "FullDisk", "injecting")
    result = replace(STORED.result, message="Expected job 1.2000 to complete.")
    page = show(stored_with(tmp_path, result, hosts=hosts, entries=[*events, *lines, fault]))
    labels = page.locator(".lanes .label")

    expect(page.locator(".log-count")).to_have_text("60001 of 60001 lines")
    assert labels.all_text_contents()[:2] == ["job 1.2000ep0", "ep77"]
    assert page.locator("*").count() < 10_000
    page.locator(".lanes").evaluate("lanes => lanes.scrollTo(0, lanes.scrollHeight)")
    expect(labels.last).to_have_text("job 1.2499ep0")
    page.get_by_label("Find a host or job").fill("ep99")
    expect(labels).to_have_text(["ep99"])
    page.get_by_label("Filter lines").fill("line 49999.")
    expect(page.locator(".line .where")).to_have_text(["ep99"])
