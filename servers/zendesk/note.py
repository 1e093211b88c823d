"""The internal note: its escaped text, its marker, and whether a ticket needs one. Both back ends use this."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass

from servers.common.errors import SourceError
from servers.common.text.clean import visible
from servers.common.text.redact import redact
from servers.zendesk.records import RawComment, TicketRecord
from servers.zendesk.schema import AddInternalNote, NoteOutcome

LARGEST_NOTE_BYTES = 60_000  # as HTML. Zendesk silently cuts a comment at about 64 KB, which would lose the marker
HEADING = "Automated triage note"
CUT = "[Cut to fit Zendesk's size limit.]"

POSTED = NoteOutcome(posted=True, detail="Added a private note.")
ALREADY_THERE = NoteOutcome(posted=False, detail="The ticket already has this note, and no newer comment.")

# Plain words, since Zendesk drops HTML comments and escapes punctuation when it derives a comment's other bodies.
_MARKER = re.compile(r"triage-agent v1 (complete|partial) note, read to comment (-?\d{1,19})\W*$")
_TAG = re.compile(r"<[^<>]*>")
_ESCAPES = (
    (re.compile(r"\{(?=[{%])"), "{ "),  # Zendesk expands {{placeholders}} and {% tags %}
    (re.compile(r"<(?=[A-Za-z/!?])"), "\u2039"),  # tags, should the text be copied out of its escaping
    (re.compile(r"://"), "[:]//"),  # bare addresses, which Zendesk turns into links
    (re.compile(r"\b(www)\.", re.I), r"\1[.]"),
    (re.compile(r"(?<![\w\]])@(?=\w)"), "\uff20"),  # mentions
    # Last, because the brackets added above could otherwise complete a link, as in "www[.](".
    (re.compile(r"\](?=[(\[:])"), "] "),  # Markdown links, images and references
)


@dataclass(frozen=True)
class NoteMarker:
    """A note's last line. It records the last comment that the triage read, so that a rerun adds no second note."""

    read_to: int
    partial: bool

    def __str__(self) -> str:
        return f"triage-agent v1 {'partial' if self.partial else 'complete'} note, read to comment {self.read_to}"


@dataclass(frozen=True)
class InternalNote:
    text: str  # escaped, with the marker as its last line
    marker: NoteMarker

    @property
    def html(self) -> str:
        return f"<div>{_as_html(self.text)}</div>"


def marker_of(comment: RawComment) -> NoteMarker | None:
    """The marker that ends a private comment. Anyone can type one, so the caller must check the author."""
    found = None if comment.public else _MARKER.search(_plain(comment)[-200:])
    return found and NoteMarker(int(found[2]), found[1] == "partial")


def is_note(comment: RawComment) -> bool:
    """Whether a comment is a triage note from its first line to its last, whoever posted it."""
    return marker_of(comment) is not None and _plain(comment).startswith(HEADING)


def due_note(call: AddInternalNote, record: TicketRecord, earlier: Iterable[NoteMarker]) -> InternalNote | None:
    """The note to add, or None if an earlier one covers the same comments. Pass a freshly fetched `record`."""
    ids = [0, *(comment.id or 0 for comment in record.comments)]
    position = {comment_id: index for index, comment_id in enumerate(ids)}
    marker = NoteMarker(ids[-1] if call.last_comment_id is None else call.last_comment_id, call.partial)
    if not call.note.strip():
        raise SourceError("invalid", "The note is empty. Give its text.")
    if marker.read_to not in position:
        raise SourceError("invalid", f"Ticket {call.ticket_id} has no comment {marker.read_to}. Read the ticket again.")
    for each in earlier:
        covers_same_comments = position.get(each.read_to, -1) >= position[marker.read_to]
        completes_partial_note = each.partial and not marker.partial
        if covers_same_comments and not completes_partial_note:
            return None
    if record.ticket.status == "closed":
        raise closed(call.ticket_id)
    return InternalNote(f"{HEADING}\n\n{_cut_to_fit(_escaped(call.note))}\n\n{marker}", marker)


def closed(ticket_id: int) -> SourceError:
    return SourceError("conflict", f"Ticket {ticket_id} is closed, so it takes no note. Post on a follow-up ticket.")


def _plain(comment: RawComment) -> str:
    return (comment.plain_body or comment.body or _TAG.sub(" ", comment.html_body)).strip()


def _escaped(text: str) -> str:
    """Redacted, and changed so that Zendesk finds no link, mention, tag or placeholder in it."""
    text = redact(visible(text)).strip()
    for pattern, replacement in _ESCAPES:
        text = pattern.sub(replacement, text)
    return text


def _as_html(text: str) -> str:
    return html.escape(text, quote=False).replace("  ", "&nbsp; ").replace("\n", "<br>")


def _cut_to_fit(text: str) -> str:
    kept = text
    while (size := len(_as_html(kept).encode())) > LARGEST_NOTE_BYTES:
        kept = kept[: len(kept) * LARGEST_NOTE_BYTES // size]
    return text if kept == text else f"{kept}\n{CUT}"
