"""The internal note: its text, and whether a ticket needs one. Both back ends use this."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from servers.common.errors import SourceError
from servers.zendesk.note_html import inert, inert_lines, sections_as_html, text_as_html
from servers.zendesk.note_marker import NoteMarker, digests_of, is_due, marker_in
from servers.zendesk.records import RawComment, TicketRecord
from servers.zendesk.schema import AddInternalNote, NoteOutcome, NoteSection

LARGEST_NOTE_BYTES = 60_000  # as HTML. Zendesk silently cuts a comment at about 64 KB, which would lose the marker
HEADING = "Automated triage note"
CUT = "[Cut to fit Zendesk's size limit.]"

POSTED = NoteOutcome(posted=True, detail="Added a private note.")
ALREADY_THERE = NoteOutcome(posted=False, detail="The ticket already has a note that covers this.")

_TAG = re.compile(r"<[^<>]*>")


@dataclass(frozen=True)
class InternalNote:
    opening: str  # inert
    sections: Sequence[NoteSection]
    marker: NoteMarker
    ticket_url: str | None

    @property
    def text(self) -> str:
        return f"{HEADING}\n\n{_cut_to_fit(self._body())}\n\n{self.marker}"

    def html(self, sentry_url: str | None = None) -> str:
        if self.sections:
            title, _, summary = self.opening.partition("\n")
            blocks = [
                f"<p><strong>{HEADING}: {text_as_html(title)}</strong><br>{text_as_html(summary)}</p>",
                sections_as_html(self.sections, self.ticket_url, sentry_url),
                f"<p><small>{text_as_html(str(self.marker))}</small></p>",
            ]
            if len((whole := "\n".join(blocks)).encode()) <= LARGEST_NOTE_BYTES:
                return f"<div>{whole}</div>"
        return f"<div>{text_as_html(self.text)}</div>"

    def _body(self) -> str:
        blocks = [[inert(each.heading), *inert_lines(each)] for each in self.sections]
        return "\n\n".join([self.opening, *map("\n".join, blocks)])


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
    if not is_due(marker, earlier, ids) or (call.once and any(each.read_to == read_to for each in earlier)):
        return None
    if record.ticket.status == "closed":
        raise closed(call.ticket_id)
    return InternalNote(inert(call.note), call.sections, marker, record.url)


def closed(ticket_id: int) -> SourceError:
    return SourceError("conflict", f"Ticket {ticket_id} is closed, so it takes no note. Post on a follow-up ticket.")


def _plain(comment: RawComment) -> str:
    return (comment.plain_body or comment.body or _TAG.sub(" ", comment.html_body)).strip()


def _cut_to_fit(text: str) -> str:
    kept = text
    while (size := len(text_as_html(kept).encode())) > LARGEST_NOTE_BYTES:
        kept = kept[: len(kept) * LARGEST_NOTE_BYTES // size]
    return text if kept == text else f"{kept}\n{CUT}"
