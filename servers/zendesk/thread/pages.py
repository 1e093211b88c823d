"""One page of a ticket. Its errors, references and highlights come from the whole thread, whichever page it is."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from servers.common.errors import SourceError
from servers.common.text.schema import ParsedError
from servers.common.text.strings import shortened
from servers.common.text.versions import mentions_version
from servers.zendesk.schema import MOST_LABELS, Comment, Ticket
from servers.zendesk.thread.links import links
from servers.zendesk.thread.reading import CleanedTicket

PAGE_CHARACTERS = 10_000
COMMENT_OVERHEAD = 60  # characters for a comment's author, time and JSON syntax
ATTACHMENTS_PER_PAGE = 40
MOST_ERRORS = 5
MOST_FRAMES = 30
MOST_CAUSES = 5
LONGEST_MESSAGE = 500
HIGHLIGHTS_PER_KIND = 6
LONGEST_HIGHLIGHT = 240

_SENTENCE_END = re.compile(r"\n|(?<=[.!?]) +")
_DOTTED = re.compile(r"\d\.\d")
_HIGHLIGHTS = (
    r"vulnerab|security|exploit|\bxss\b|\bcsrf\b|injection|breach|unauthori[sz]ed access|other (?:customer|user)",
    r"outage|(?:is|are|went) down|data loss|lost data|corrupt|(?:all|none) of our|all (?:users|customers)|production",
    r"urgent|blocked|blocking|blocker|deadline|workaround|escalat|churn|cancel|charged twice|revenue",
    r"used to work|worked (?:fine|before|until|last)|stopped working|no longer work|regression|(?:up|down)graded",
)


def page_of(reading: CleanedTicket, page: int) -> Ticket:
    record, ticket = reading.record, reading.record.ticket
    pages = _pages(reading.comments)
    last = max(len(pages), math.ceil(len(reading.attachments) / ATTACHMENTS_PER_PAGE))
    if page > last:
        raise SourceError("invalid", f"There is no page {page}: this ticket ends at page {last}.")
    elsewhere = [comment for number, each in enumerate(pages, 1) if number != page for comment in each]
    many_files = len(reading.attachments) > ATTACHMENTS_PER_PAGE
    first_file = (page - 1) * ATTACHMENTS_PER_PAGE if many_files else 0
    left_out = []
    if page < last:
        rest = f"{len(reading.comments)} comments"
        if many_files:
            rest += f" and {len(reading.attachments)} attachments"
        left_out.append(f"Page {page} of {last} ({rest} in all). Call again with page={page + 1}.")
    if len(reading.errors) > MOST_ERRORS or any(len(error.frames) > MOST_FRAMES for error in reading.errors):
        left_out.append(f"At most {MOST_ERRORS} errors of {MOST_FRAMES} frames are listed; the comments have them all.")
    return Ticket(
        id=ticket.id,
        subject=reading.subject,
        status=ticket.status,
        url=record.url,
        created_at=ticket.created_at,
        type=ticket.type,
        priority=ticket.priority,
        tags=reading.tags[:MOST_LABELS],
        fields=dict(islice(reading.fields.items(), MOST_LABELS)),
        requester_id=ticket.requester_id,
        organization_id=ticket.organization_id,
        organization=reading.organization or None,
        group_id=ticket.group_id,
        group=record.name_of("group", ticket.group_id) or None,
        assignee_id=ticket.assignee_id,
        links=links(record, reading.comments)[:MOST_LABELS],
        comments=pages[page - 1] if page <= len(pages) else [],
        more=" ".join(left_out) or None,
        last_comment_id=record.comments[-1].id if record.comments else None,
        attachments=reading.attachments[first_file : first_file + ATTACHMENTS_PER_PAGE],
        errors=[_capped(error) for error in reading.errors[:MOST_ERRORS]],
        sentry_refs=reading.sentry_refs,
        highlights=_highlights(elsewhere),
        flags=reading.flags,
        gaps=reading.gaps,
        was_triaged=record.was_triaged,
    )


def _pages(comments: Sequence[Comment]) -> list[list[Comment]]:
    pages: list[list[Comment]] = [[]]
    used = 0
    for comment in comments:
        for text in _parts(comment.text):
            if pages[-1] and used + len(text) > PAGE_CHARACTERS:
                pages.append([])
                used = 0
            pages[-1].append(comment if text == comment.text else comment.model_copy(update={"text": text}))
            used += len(text) + COMMENT_OVERHEAD
    return pages


def _parts(text: str) -> Iterator[str]:
    """A comment longer than a page runs on to the next, from the end of a line if it has one."""
    start = 0
    while len(text) - start > PAGE_CHARACTERS:
        full = start + PAGE_CHARACTERS
        end = text.rfind("\n", start + PAGE_CHARACTERS // 2, full) + 1 or full
        yield text[start:end]
        start = end
    yield text[start:]


def _capped(error: ParsedError, causes: int = MOST_CAUSES) -> ParsedError:
    cause = error.cause and _capped(error.cause if causes > 1 else error.chain()[-1], causes - 1)
    message = shortened(error.message, LONGEST_MESSAGE)
    return ParsedError(type=error.type, message=message, frames=error.frames[:MOST_FRAMES], cause=cause)


def _highlights(comments: Sequence[Comment]) -> list[Comment]:
    """The latest sentences on versions and on each kind of impact, and how the thread ends, in the thread's order."""
    if not comments:
        return []
    latest = {sentence: index for index, each in enumerate(comments) for sentence in _SENTENCE_END.split(each.text)}
    newest_first = sorted(latest, key=lambda sentence: -latest[sentence])
    lowered = [(sentence, sentence.lower()) for sentence in newest_first]
    versions = ((each, found) for each in newest_first if (found := _DOTTED.search(each)) and mentions_version(each))
    kinds = [versions, *(_matching(re.compile(pattern), lowered) for pattern in _HIGHLIGHTS)]
    chosen = {
        _around(sentence, found.start()): latest[sentence]
        for kind in kinds
        for sentence, found in islice(kind, HIGHLIGHTS_PER_KIND)
    }
    chosen.setdefault(shortened(comments[-1].text, LONGEST_HIGHLIGHT), len(comments) - 1)
    return [comments[chosen[text]].model_copy(update={"text": text}) for text in sorted(chosen, key=chosen.__getitem__)]


def _matching(pattern: re.Pattern[str], sentences: list[tuple[str, str]]) -> Iterator[tuple[str, re.Match[str]]]:
    return ((sentence, found) for sentence, lowered in sentences if (found := pattern.search(lowered)))


def _around(sentence: str, position: int) -> str:
    start = max(0, min(position - LONGEST_HIGHLIGHT // 2, len(sentence) - LONGEST_HIGHLIGHT))
    return shortened(sentence[start:].strip(), LONGEST_HIGHLIGHT)
