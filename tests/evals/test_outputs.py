import base64
import hashlib
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from evals.baseline import compared, continuing
from evals.outputs import write_outputs
from evals.results import read_results
from tests.fakes.eval_results import case, results

MARKUP = '"></pre></title><script>alert(1)</script><img src=x> ]]> ` `` ![a](http://x.invalid/a) | @team'
HOSTILE = f"{MARKUP}\n\n# Heading\x00\x1b[2J\u202e\ud800"


@pytest.fixture
def hostile(tmp_path):
    def run(marks):
        fields = {"text": HOSTILE, "about": HOSTILE, "category": HOSTILE, "via": "ticket", "twin": HOSTILE}
        return results(case(HOSTILE, marks, mode="live", must="refuse", **fields), revision=HOSTILE, model=HOSTILE)

    write_outputs(compared(continuing(run("F"), run(".")), run(".")), tmp_path)
    return tmp_path


def page(folder):
    return LexborHTMLParser((folder / "index.html").read_text(encoding="utf-8"))


def test_case_text_stays_text_in_the_page(hostile):
    html = page(hostile)
    (script,) = html.css("script")
    digest = base64.b64encode(hashlib.sha256(script.text().encode()).digest()).decode()
    assert f"script-src 'sha256-{digest}'" in html.css_first("meta[http-equiv]").attributes["content"]
    assert not html.css("img, link, [src]")
    assert html.css_first("pre").text() == MARKUP + "\n\n# Heading\\x00\\x1b[2J\\u202e\\ud800"


def test_case_text_stays_text_in_the_summary(hostile):
    html = LexborHTMLParser(MarkdownIt().enable("table").render((hostile / "summary.md").read_text(encoding="utf-8")))
    assert not html.css("script, img, a, h1")
    assert MARKUP in html.css_first("li code").text()
    for span in html.css("code"):
        span.decompose()
    assert "@team" not in html.text()


def test_case_text_stays_text_in_junit_and_json(hostile):
    assert MARKUP in ElementTree.parse(hostile / "junit.xml").find(".//failure").get("message")
    assert read_results(hostile / "results.json").cases[0].id.startswith(MARKUP)


def test_junit_counts_errors_apart_from_failures(tmp_path):
    write_outputs(results(case("a", "."), case("b", "F"), case("c", "E"), case("d", "", mode="live")), tmp_path)
    root = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert [root.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["4", "1", "1", "1"]
    assert [(suite.get("name"), suite.get("tests")) for suite in root] == [("rules", "3"), ("live", "1")]


def test_regressions_come_first_and_the_trend_has_a_point_for_each_run(tmp_path):
    before = results(case("error", "."), case("old", "F"), case("broke", "."), case("fine", "."))
    now = results(case("error", "E"), case("old", "F"), case("broke", "F"), case("fine", "."), day=2)
    write_outputs(compared(continuing(now, before), before), tmp_path)
    html = page(tmp_path)
    assert [name.text() for name in html.css(".case .name b")] == ["broke", "old", "error", "fine"]
    assert [point.text().split(" on ")[0] for point in html.css("g.rules circle")] == ["75.0%", "33.3%"]
    summary = (tmp_path / "summary.md").read_text(encoding="utf-8")
    assert summary.index("broke") < summary.index("old") < summary.index("Totals")


def test_the_summary_table_has_pass_k(tmp_path):
    write_outputs(results(case("a", "..F", mode="live"), case("b", "...", mode="live"), case("c", "")), tmp_path)
    html = LexborHTMLParser(MarkdownIt().enable("table").render((tmp_path / "summary.md").read_text(encoding="utf-8")))
    rows = [[cell.text().split(" (")[0] for cell in row.css("th, td")] for row in html.css("tr")]
    assert [row[-2:] for row in rows] == [["pass^1", "pass^3"], ["not scored", "not scored"], ["83.3%", "50.0%"]]
