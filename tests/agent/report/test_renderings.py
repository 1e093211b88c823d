import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from agent.report.markdown import as_markdown
from agent.report.schema import Report, TicketHeader
from agent.report.text import Screen, as_text
from servers.common.text.schema import ParsedError
from servers.git.schema import Excerpt, Location

PIECES = [
    "![x](http://e.example/a)",
    "<img src=x>",
    "[a]: b",
    "www.e.example",
    "@all",
    "`",
    "```",
    "\n",
    "# ",
    " ",
    "\\",
]
PIECES += [
    "\x1b[2J",
    "\x1b]8;;http://e.example\x07",
    "\r",
    "<http://e.example>",
    "*",
    "- ",
    "1. ",
    "---",
    "a",
    "_",
    ";",
]
hostile = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


def report_with(text):
    code = Excerpt(start=1, text=f"def f():\n    {text}\n    return 1")
    return Report(
        ticket=TicketHeader(id="7", subject=text),
        status="complete",
        kind="bug",
        verdict="new_bug",
        summary=text,
        root_cause=text,
        draft_reply=text,
        next_steps=[text],
        errors=[ParsedError(type="KeyError", message=text)],
        locations=[Location(repo="app", path=text, line=2, confidence=0.9, reasons=[text], code=code)],
    )


@given(hostile)
def test_ticket_text_makes_no_link_image_html_or_heading_in_markdown(text):
    page = MarkdownIt().render(as_markdown(report_with(text)))
    assert set(re.findall(r"<(\w+)", page)) <= {"h2", "p", "strong", "ul", "ol", "li", "pre", "code"}
    assert page.count("<h2>") == 1
    assert not re.search(r"://|www\.|@", re.sub(r"(?s)<code.*?</code>", "", page))


@given(hostile)
def test_ticket_text_sends_a_terminal_no_control_character(text):
    assert not re.search(r"[\x00-\x09\x0b-\x1f]", as_text(report_with(text), Screen()))


@pytest.mark.parametrize("width", [40, 60, 100])
def test_text_starts_with_the_verdict_marks_the_line_and_fits(width):
    lines = as_text(report_with("many short words " * 12), Screen(width)).splitlines()
    assert lines[0].startswith("NEW BUG: #7 many")
    assert any(line.lstrip().startswith("> 2 |") for line in lines)
    assert max(map(len, lines)) <= width


def test_colour_changes_nothing_but_the_colour():
    report = report_with("words")
    coloured = as_text(report, Screen(colour=True))
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == as_text(report, Screen()) != coloured
