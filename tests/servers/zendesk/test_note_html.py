import pytest
from selectolax.lexbor import LexborHTMLParser

from servers.zendesk.note import LARGEST_NOTE_BYTES, due_note, marker_of
from servers.zendesk.records import RawComment, RawTicket, TicketRecord
from servers.zendesk.schema import AddInternalNote, NoteSection

RECORD = TicketRecord(RawTicket(id=1), [RawComment(id=5)], url="https://acme.zendesk.com/agent/tickets/1")
HOSTILE = '<a href="https://evil.test">x</a> <img src=x> {{ticket.requester.email}} [a](https://evil.test) #9'


def page(*sections, opening="New bug\nIt fails."):
    note = due_note(AddInternalNote(ticket_id=1, note=opening, sections=list(sections)), RECORD, [])
    return LexborHTMLParser(note.html("https://sentry.acme.test"))


@pytest.mark.parametrize("style", ["list", "steps", "links", "draft"])
def test_text_stays_text(style):
    shown = page(NoteSection(heading=HOSTILE, lines=[HOSTILE], style=style), opening=f"{HOSTILE}\n{HOSTILE}")
    assert shown.css("a, img") == []
    assert not any(active in shown.text() for active in ("{{", "://", "]("))


@pytest.mark.parametrize(
    ("line", "link"),
    [
        ("#1036 Export fails, like #7", "https://acme.zendesk.com/agent/tickets/1036"),
        ("API-1 unresolved\nhttps://acme.sentry.io/issues/12/", "https://acme.sentry.io/issues/12/"),
        (
            "API-1 x\nhttps://sentry.acme.test/organizations/a/issues/1/",
            "https://sentry.acme.test/organizations/a/issues/1/",
        ),
        ("API-1 unresolved\nhttps://evilsentry.io/issues/12/", None),
        ("API-1 unresolved\nhttps://acme.sentry.io/issues/12/?leak=1", None),
    ],
)
def test_only_our_tickets_and_sentry_issues_are_links(line, link):
    anchors = page(NoteSection(heading="Sentry", lines=[line], style="links")).css("a")
    assert [each.attributes["href"] for each in anchors] == ([link] if link else [])


def test_a_signature_keeps_its_address_while_findings_are_redacted():
    line = "Write to dana@acme.example"
    assert line in page(NoteSection(heading="Draft", lines=[line], style="draft")).text()
    assert "dana@" not in page(NoteSection(heading="Error", lines=[line])).text()


@pytest.mark.parametrize("lines", [["Short"], ["&" * 500] * 100])
def test_a_note_of_any_size_keeps_its_marker(lines):
    shown = page(NoteSection(heading="Gaps", lines=lines))
    assert len(shown.body.inner_html.encode()) < LARGEST_NOTE_BYTES + 1000
    assert marker_of(RawComment(plain_body=shown.text(separator="\n"))).read_to == 5
