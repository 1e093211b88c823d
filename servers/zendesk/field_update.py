"""One update of a ticket's fields, and the history that limits it. Both back ends use this."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from servers.common.errors import SourceError
from servers.common.ticket_fields import (
    TAG_PATTERN,
    FieldChange,
    FieldChanges,
    FieldHistory,
    FieldName,
    WantedFields,
    described,
    groups_advice,
    is_group,
    planned_changes,
)
from servers.zendesk.note import InternalNote
from servers.zendesk.records import LARGEST_ID, TicketRecord
from servers.zendesk.schema import NoteSection, RouteOutcome, RouteTicket

MOST_TAGS = 50

API_NAMES: dict[FieldName, str] = {"priority": "priority", "type": "type", "group": "group_id", "tags": "tags"}


@dataclass(frozen=True)
class PastChange:
    field: FieldName
    old: Any
    new: Any
    by: Literal["us", "person", "rule"]  # a rule is a trigger or an automation


@dataclass(frozen=True)
class FieldUpdate:
    changes: FieldChanges = field(default_factory=dict)
    group_id: int | None = None
    problem: str | None = None  # why something that was wanted is left out

    @property
    def values(self) -> dict[str, Any]:
        """As the API names them."""
        return {API_NAMES[name]: self.group_id if name == "group" else each.new for name, each in self.changes.items()}

    def told_in(self, note: InternalNote) -> InternalNote:
        if not self.changes:
            return note
        section = NoteSection(heading="Fields set", lines=described(self.changes))
        return replace(note, sections=[*note.sections[:1], section, *note.sections[1:]])

    def outcome(self, *, posted: bool) -> RouteOutcome:
        return RouteOutcome(posted=posted, applied=self.changes, problem=self.problem)


def check(call: RouteTicket) -> None:
    if call.note and call.note.ticket_id != call.ticket_id:
        raise SourceError("invalid", "The note is for another ticket. Give both the same ticket_id.")
    if len(call.tags) > MOST_TAGS or not all(re.match(TAG_PATTERN, tag) and tag.isprintable() for tag in call.tags):
        raise SourceError("invalid", f"Give at most {MOST_TAGS} tags, each of 1 to 80 characters and with no space.")


def history_from(changes: Iterable[PastChange]) -> FieldHistory:
    """`changes` are oldest first."""
    chosen: set[FieldName] = set()
    set_by_us: set[FieldName] = set()
    removed_tags: set[str] = set()
    our_tags: set[str] = set()
    for change in changes:
        if change.field == "tags":
            old, new = set(change.old or ()), set(change.new or ())
            our_tags &= new
            if change.by == "us":
                our_tags |= new - old
            else:
                removed_tags |= old - new
        elif change.by == "us":
            set_by_us.add(change.field)
        elif change.by == "person" or change.field in set_by_us:
            chosen.add(change.field)
    return FieldHistory(chosen=frozenset(chosen), removed_tags=frozenset(removed_tags), our_tags=frozenset(our_tags))


def planned_update(
    wanted: WantedFields, record: TicketRecord, groups: Mapping[int, str], history: FieldHistory
) -> FieldUpdate:
    ticket = record.ticket
    group_name = record.name_of("group", ticket.group_id) or groups.get(ticket.group_id or 0)
    changes = planned_changes(ticket, group_name, wanted, history)
    if not (wanted.group and "group" in changes):
        return FieldUpdate(changes)
    matching = [group_id for group_id, name in groups.items() if is_group(wanted.group, group_id, name)]
    if not groups and re.fullmatch("[0-9]+", wanted.group) and int(wanted.group) <= LARGEST_ID:
        matching = [int(wanted.group)]  # a database may know no group's name
    if len(matching) != 1:
        del changes["group"]
        return FieldUpdate(changes, problem=_why_no_group(wanted.group, len(matching), groups))
    changes["group"] = FieldChange(old=changes["group"].old, new=groups.get(matching[0]) or wanted.group)
    return FieldUpdate(changes, group_id=matching[0])


def _why_no_group(wanted: str, matches: int, groups: Mapping[int, str]) -> str:
    if matches:
        return f"The ticket cannot be moved: {matches} groups are called {wanted!r}. Name the group by its id."
    return f"The ticket cannot be moved: there is no group {wanted!r}. {groups_advice(groups)}"
