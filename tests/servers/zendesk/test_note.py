import re

from hypothesis import example, given
from hypothesis import strategies as st

from servers.zendesk.note import due_note, is_note, marker_of
from servers.zendesk.note_marker import NoteMarker
from servers.zendesk.records import RawComment, RawTicket, TicketRecord
from servers.zendesk.schema import AddInternalNote

PIECES = [*"{}%[]()!<>/:@&\n\u200b\uff5b\uff1c", "img", "https", "www.", "x.example", "&#123;"]


def written(text):
    return due_note(AddInternalNote(ticket_id=1, note=text), TicketRecord(RawTicket(id=1), [RawComment(id=5)]), [])


@example("www.(target)")
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
@example("{{{ticket.requester.email}}} {\u200b{x}} {% if %} <img src=x> ![a](//x.example) https://x.example @sam")
def test_any_text_is_inert_and_marked(text):
    note = written(f"See {text}")
    assert not re.search(r"\{[{%]|\]\(|://|<[a-z/]|\bwww\.|\s@\w", note.text)
    assert not re.search(r"[<>]|&#", re.sub("^<div>|<br>|</div>$", "", note.html()))
    posted = RawComment(public=False, html_body=note.html())
    assert (marker_of(posted), is_note(posted)) == (NoteMarker(5, partial=False), True)


def test_a_note_is_redacted():
    assert "Zq81" not in written("Their password is Zq81-plum-Tree").text


def test_a_note_that_an_agent_has_added_to_is_evidence():
    assert not is_note(RawComment(public=False, body=f"This is wrong, see 4.2:\n{written('Findings').text}"))


def test_text_in_a_note_cannot_pass_for_its_findings():
    assert marker_of(RawComment(body=written("Findings verdict 0123abcd").text)).digests is None
