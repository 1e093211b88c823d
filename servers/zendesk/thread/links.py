"""A ticket's links to others: merges, follow-ups and its problem ticket."""

import re
from collections.abc import Iterator, Sequence

from servers.zendesk.records import TicketRecord, Via
from servers.zendesk.schema import Comment, Link, is_staff

_MERGED_INTO = re.compile(r"This request was closed and merged into request #(\d{1,18})")
_MERGED_FROM = re.compile(r"Requests? (#\d.{0,500}?) (?:was|were) closed and merged into this request")
_NUMBER = re.compile(r"(?:^|, |and )#(\d{1,18})")


def links(record: TicketRecord, comments: Sequence[Comment]) -> list[Link]:
    return list({(link.relation, link.ticket_id): link for link in _links(record, comments)}.values())


def _links(record: TicketRecord, comments: Sequence[Comment]) -> Iterator[Link]:
    ticket = record.ticket
    if ticket.problem_id:
        yield Link(relation="problem", ticket_id=ticket.problem_id)
    for earlier in filter(None, (ticket.via_followup_source_id, *_sources(ticket.via, "follow_up"))):
        yield Link(relation="follow_up_of", ticket_id=earlier)
    for later in ticket.followup_ids:
        yield Link(relation="followed_up_by", ticket_id=later)
    for comment in comments:
        # Only staff can merge, so the same words from a customer are ignored.
        if is_staff(comment.by):
            if found := _MERGED_INTO.match(comment.text):
                yield Link(relation="merged_into", ticket_id=int(found[1]))
            elif found := _MERGED_FROM.match(comment.text):
                yield from (Link(relation="merged_from", ticket_id=int(each)) for each in _NUMBER.findall(found[1]))
    for raw in record.comments:
        # The closed ticket has a merge comment too, which names the ticket itself or the one it went into.
        for other in _sources(raw.via, "merge"):
            if other != ticket.id and "closed_by_merge" not in ticket.tags:
                yield Link(relation="merged_from", ticket_id=other)


def _sources(via: Via | None, relation: str) -> list[int]:
    if not (via and via.source and via.source.rel == relation and via.source.sender):
        return []
    return list(filter(None, (via.source.sender.ticket_id, *via.source.sender.ticket_ids)))
