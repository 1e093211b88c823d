"""Sorts the JSON of an account export, of saved API replies or of a team's own rows into tickets and what is beside."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from servers.common.errors import SourceError
from servers.zendesk.backends.files.json_stream import TICKET_LISTS
from servers.zendesk.backends.files.rows import TEXT_KEYS, Row, TicketRow, blamed_on
from servers.zendesk.records import NamedRecord, TicketField, User, named_records

_API_URL = re.compile(r"/api/v2/(?:(?:help_center|community)/(?:[\w-]+/)?)?(\w+)/\d+(?:\.json)?$")
_TICKET_KEYS = frozenset(("subject", "comments", "comment", "requester", "requester_id"))
_NOT_IN_COMMENTS_REPLY = ("id", "subject", "title", "ticket", "request", *TEXT_KEYS, *TICKET_LISTS)
# Keys that a ticket never has, and what has them. These may come with a description:
_DESCRIBED_KINDS = {
    "domain_names": "organizations",
    "actions": "macros, triggers or automations",
    "conditions": "views",
    "filter": "SLA policies",
    "section_id": "articles",
    "topic_id": "community posts",
    "position": "fields, forms or other settings",
}
_OTHER_KINDS = {
    "role": "users",
    "email": "users",
    **_DESCRIBED_KINDS,
    "name": "users, organizations or groups",
    "ticket_id": "audits, metrics or ratings",
    "author_id": "comments or articles",
}


@dataclass(frozen=True)
class OtherRecord:
    """Something that is no ticket, though it may have a ticket's id."""

    kind: str  # in the plural


ExportItem = TicketRow | User | TicketField | NamedRecord | OtherRecord


def export_items(values: Iterable[tuple[str, Any]]) -> Iterator[ExportItem]:
    """Raises SourceError."""
    latest: TicketRow | None = None  # held back, as the replies with its comments may follow
    for place, value in values:
        if not isinstance(value, dict):
            raise SourceError("invalid", f"{place}: a ticket must be a JSON object. Export it again.")
        with blamed_on(place):
            yield from map(User.model_validate, value.get("users") or ())
            yield from map(TicketField.model_validate, value.get("ticket_fields") or ())
            yield from named_records(value)
            if value.get("error") == "MaximumCommentsSizeExceeded" and "id" not in value:
                value = {"comments": [value]}
            if "comments" in value and value.keys().isdisjoint(_NOT_IN_COMMENTS_REPLY):
                latest = latest or TicketRow(place, {})
                latest.values["comments"] = latest.values.get("comments") or []
                latest.values["comments"] += value["comments"] or ()
                continue
            for item in _listed(place, value):
                if isinstance(item, OtherRecord):
                    yield item
                    if item.kind == "users" and "id" in value:  # an archive may hold the users' export too
                        yield User.model_validate(value)
                    elif "id" in value:
                        yield from named_records({item.kind: [value]})
                    continue
                if latest:
                    yield latest
                latest = item
    if latest:
        yield latest


def _listed(place: str, value: Row) -> Iterator[TicketRow | OtherRecord]:
    if "id" not in value and "subject" not in value:
        if "ticket" in value or "request" in value:
            yield TicketRow(place, {"comments": value.get("comments"), **(value.get("ticket") or value["request"])})
            return
        if not value.keys().isdisjoint(TICKET_LISTS):
            yield from (_row(place, row) for row in value.get("tickets") or value.get("results") or ())
            for row in value.get("deleted_tickets") or ():
                yield TicketRow(place, {"id": row.get("id"), "status": "deleted", "updated_at": row.get("deleted_at")})
            return
        if "error" in value or "errors" in value:
            raise ValueError("this is an error from Zendesk's API, not a ticket")
        # The reply of another endpoint, such as {"organizations": [...]} or {"user": {...}}.
        kinds = [key for key, each in value.items() if isinstance(each, list | dict) and key not in ("meta", "links")]
        if kinds and value.keys().isdisjoint((*_TICKET_KEYS, *TEXT_KEYS)):
            yield OtherRecord(kinds[0][:40].removesuffix("s").replace("_", " ") + "s")
            return
    yield _row(place, value)


def _row(place: str, row: Row) -> TicketRow | OtherRecord:
    if (kind := row.get("result_type", "ticket")) != "ticket":
        return OtherRecord(f"{kind[:40]}s")
    if (url := _API_URL.search(str(row.get("url"))[:300])) and url[1] not in ("tickets", "requests"):
        return OtherRecord(url[1].replace("_", " "))
    if not url and row.keys().isdisjoint(_TICKET_KEYS):
        # A group has a description too, but nothing with a description has an email address.
        keys = (*_DESCRIBED_KINDS, "name") if "description" in row else _OTHER_KINDS
        if kind := next((_OTHER_KINDS[key] for key in keys if key in row), None):
            return OtherRecord(kind)
    return TicketRow(place, row)
