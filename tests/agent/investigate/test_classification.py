import pytest

from servers.zendesk.schema import Comment
from tests.fakes.evidence import evidence_of

TRACE = 'Traceback (most recent call last):\n  File "app/sync.py", line 3, in pull\n    x()\nKeyError: 1'


@pytest.mark.parametrize(
    ("subject", "text", "kind"),
    [
        ("Totals are a cent short", "The last invoice shows 9.99 for a 10.00 plan.", "bug"),
        ("Why does the export crash?", "It fails every time. Can you help?", "bug"),
        ("How do I sync?", TRACE, "bug"),
        ("Export schlägt fehl", "", "bug"),
        ("Is it possible to see other customers' data?", "I found an IDOR in your portal.", "bug"),
        ("Dark mode", "It would be great to have a dark theme.", "feature"),
        ("Allow custom error pages", "Today every error shows the same page.", "feature"),
        ("Webhooks", "Issue type: Feature request\n\nOne for each refund.", "feature"),
        ("How do I change our VAT number?", "I cannot find it in the settings.", "question"),
        ("Seats", "### What went wrong?\n\nIs there a way to see who has a seat?", "question"),
        ("Refund for March", "We did not use it.", "other"),
        ("Please delete my account", "", "other"),
    ],
)
def test_kind_from_wording(subject, text, kind):
    assert evidence_of(subject, text).kind == kind


def test_the_ticket_s_own_fields_count():
    assert evidence_of("Logging in", ticket={"type": "incident"}).kind == "bug"
    assert evidence_of("Bulk edit", ticket={"tags": ["feature-request"]}).kind == "feature"
    assert evidence_of("Export crashes", ticket={"type": "question"}).kind == "bug"


def test_our_own_public_replies_are_not_the_customer_s_words():
    reply = Comment(by="agent 1", at="", text="Is it broken, or does it crash with an error? It worked in 1.2.")
    evidence = evidence_of("Seats", "Is there a way to list them?", reply)
    assert (evidence.kind, evidence.versions.last_good) == ("question", None)
