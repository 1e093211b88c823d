import json
import textwrap
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from servers.zendesk.thread.trim import QuoteTrimmer

REPLIES = [json.loads(line) for line in (Path(__file__).parents[1] / "data/replies.jsonl").read_text().splitlines()]
EARLIER = (
    "Thanks for writing in about the export. We have looked at the logs and found nothing so far.\n\nWhich version?"
)
DISCLAIMER = "This email is confidential. If you are not the intended recipient, notify the sender and delete it."


def reply(text, earlier=EARLIER):
    trim = QuoteTrimmer()
    trim(earlier)
    return trim(text, "Dana Whitfield")


@pytest.mark.parametrize("case", REPLIES, ids=lambda case: case["id"])
@pytest.mark.parametrize("earlier", ["", "Which version?\n\nWhich browser?\n\nDid it work?"])
def test_content_survives(case, earlier):
    kept = reply(case["text"], earlier)
    assert [mark for mark in case["must_survive"] if mark not in kept] == []


@pytest.mark.parametrize(
    "history",
    [
        "On Mon, 5 Jan 2026 at 09:00, Sam <s@x.example> wrote:\n" + textwrap.indent(EARLIER, "> "),
        "On Mon, 5 Jan 2026 at 09:00, Sam\n<s@x.example> wrote:\n\n"
        + textwrap.indent(textwrap.fill(EARLIER, 30), "> "),
        "Am 05.01.2026 um 09:00 schrieb Sam <s@x.example>:\n> " + EARLIER[:47],
        "________________________________\nFrom: Sam\nSent: Monday\nTo: Dana\nSubject: Re: export\n\n" + EARLIER,
        "-----Original Message-----\nFrom: Sam\nSent: Monday\nTo: Dana\n\n##- Type your reply above -##\n" + EARLIER,
    ],
)
def test_history_that_the_thread_has_is_dropped(history):
    assert reply(f"Still broken.\n\n{history}") == "Still broken."


def test_an_inline_answer_keeps_its_question():
    assert reply(textwrap.indent(EARLIER, "> ") + "\n\n4.2.1") == "> Which version?\n\n4.2.1"


def test_a_new_quoted_trace_keeps_the_lines_that_it_shares_with_an_old_one():
    trace = 'Traceback (most recent call last):\n  File "a.py", line 3, in f\n{}'
    quoted = textwrap.indent(trace.format("KeyError: 'KRW'"), "> ")
    assert reply(quoted, earlier=trace.format("KeyError: 'JPY'")) == quoted


@pytest.mark.parametrize(
    "closing",
    [
        "Best regards,\nDana Whitfield\nHead of Finance | Northwind\nT: +1 415 555 0142\nhttps://northwind.example",
        "Dana Whitfield | Head of Finance\n120 Sample Street, Springfield",
        "-- \nDana\ndana@customer.example",
        "Sent from my iPhone",
        f"Thanks,\nDana\n\n{DISCLAIMER}",
    ],
)
def test_signatures_and_disclaimers_are_dropped(closing):
    assert reply(f"Still broken.\n\n{closing}") == "Still broken."


@pytest.mark.parametrize(
    "text",
    [
        "Thanks!",
        "It fails.\n\nThanks,\nDana\nVersion 4.2.1",
        "It fails.\n\nThanks,\nDana\nhttps://sentry.example/issues/7/",
        "It fails.\n\nThanks,\nDana\nSHOP-API-3F",
        "It fails.\n\nThanks,\nDana\nOrder 123456789",
        "It fails.\n\nDana Whitfield cannot log in",
        "It fails.\n\n--\nSELECT NAME FROM USERS",
        "It fails.\n\nThanks!\nSame On Safari",
        "This email was sent in error to the wrong customer, and it holds confidential invoices.",
        f"Our footer is cut off:\n\n```\n{DISCLAIMER}\n\nThanks,\nDana\n\n```",
        f"{DISCLAIMER}\nPS it is broken on Safari too",
    ],
)
def test_what_may_be_a_message_stays(text):
    assert reply(text) == text


@given(st.lists(st.sampled_from(["> a b c d", "", "Thanks,", "Dana", "--", "From: x", "On Monday Sam wrote:", "```"])))
def test_a_new_line_survives_whatever_is_around_it(lines):
    text = "\n".join([*lines, "it broke again", *lines])
    assert "it broke again" in reply(text, earlier="\n".join(lines))
