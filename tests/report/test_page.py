from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

from ecannotate import read_attention, read_predictions
from ecannotate.errors import InputError
from ecannotate.records import Match
from ecannotate.report.page import write_report
from tests.support import called

HOSTILE = '</script><img src=x onerror="document.title=1">{{script}}<!--'
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)


@pytest.fixture
def visit(browser):
    page, requests, errors = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    yield lambda path: page.goto(path.as_uri()) and page
    assert (len(requests), errors) == (1, [])
    page.close()


def test_a_run_with_its_attention(cli, small_run, visit, tmp_path):
    path = tmp_path / "report.html"
    assert (
        cli("report", small_run / "out.tsv", "--attention", small_run / "out.h5", "-o", path).code
        == 0
    )
    page = visit(path)
    assert page.inner_text("#totals").startswith("10 proteins")
    page.fill("#search", "phosphopyruvate")
    assert page.inner_text(".protein td") == "=enolase|1;a"
    page.click(".protein td")
    assert page.locator(".details svg rect").count() >= 1
    assert page.get_attribute(".protein a", "href") == "https://enzyme.expasy.org/EC/4.2.1.11"
    assert page.get_attribute(".details p a", "href").startswith(
        "https://www.uniprot.org/uniprotkb/"
    )


def test_a_large_table_sorts_pages_and_keeps_text_as_text(visit, tmp_path):
    rows = [replace(called(f"p{n}", "1.1.1.1"), length=n) for n in range(20_000)]
    rows[0] = replace(
        rows[0], id=HOSTILE, note=HOSTILE, source=HOSTILE, match=Match(HOSTILE, 50, 50)
    )
    with (tmp_path / "report.html").open("w", encoding="utf-8") as out:
        write_report(out, HOSTILE, rows)
    page = visit(tmp_path / "report.html")
    page.click(".protein td")
    assert page.inner_text("h1") == page.inner_text(".protein td") == HOSTILE
    assert (page.locator("img").count(), page.locator(".protein").count()) == (0, 100)
    page.click("text=Length")
    page.click("text=Length")
    page.click("#next")
    assert page.inner_text(".protein td") == "p19899"


def test_attention_from_another_run_is_refused(small_run):
    rows = list(read_predictions(small_run / "out.tsv"))
    with pytest.raises(InputError, match="differ at row 10"):
        write_report(None, "", rows[:-1], read_attention(small_run / "out.h5"))
