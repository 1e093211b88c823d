"""The internal note: its escaped text, and whether a ticket needs one. Both back ends use this."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass

from servers.common.errors import SourceError
from servers.common.text.clean import visible
from servers.common.text.redact import redact
from servers.zendesk.note_marker import NoteMarker, digests_of, is_due, marker_in
from servers.zendesk.records import RawComment, TicketRecord
from servers.zendesk.schema import AddInternalNote, NoteOutcome

LARGEST_NOTE_BYTES = 60_000  # as HTML. Zendesk silently cuts a comment at about 64 KB, which would lose the marker
HEADING = "Automated triage note"
CUT = "[Cut to fit Zendesk's size limit.]"

POSTED = NoteOutcome(posted=True, detail="Added a private note.")
ALREADY_THERE = NoteOutcome(posted=False, detail="The ticket already has a note that covers this.")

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
class InternalNote:
    text: str  # escaped, and ending in the marker
    marker: NoteMarker

    @property
    def html(self) -> str:
        return f"<div>{_as_html(self.text)}</div>"


def marker_of(comment: RawComment) -> NoteMarker | None:
    """The marker of a comment that is a triage note from its first line to its last, whoever posted it."""
    text = _plain(comment)
    return marker_in(text) if text.startswith(HEADING) else None


def is_note(comment: RawComment) -> bool:
    return not comment.public and marker_of(comment) is not None


def due_note(call: AddInternalNote, record: TicketRecord, earlier: Sequence[NoteMarker]) -> InternalNote | None:
    """The note to add, or None if the `earlier` ones, oldest first, cover it. Pass a freshly fetched `record`."""
    ids = [0, *(comment.id or 0 for comment in record.comments)]
    read_to = ids[-1] if call.last_comment_id is None else call.last_comment_id
    if not call.note.strip():
        raise SourceError("invalid", "The note is empty. Give its text.")
    if read_to not in ids:
        raise SourceError("invalid", f"Ticket {call.ticket_id} has no comment {read_to}. Read the ticket again.")
    marker = NoteMarker(read_to, call.partial, None if call.findings is None else digests_of(call.findings))
    if not is_due(marker, earlier, ids):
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
