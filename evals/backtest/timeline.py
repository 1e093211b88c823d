"""A ticket as it stood at an earlier time. What cannot be dated is left out until the ticket's last update."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from servers.common.ticket_fields import SOLVED
from servers.zendesk.records import RawModel, RawTicket, Text, TicketRecord, Time

NEVER = datetime.max.replace(tzinfo=UTC)
IMPORT_LAG = timedelta(minutes=5)  # a ticket whose first audit is later than this was imported, with its later fields

_FIXED = ("id", "url", "description", "created_at", "submitter_id", "via", "via_followup_source_id")
_SELDOM_CHANGED = ("subject", "requester_id", "organization_id")  # taken as they are now, unless an audit differs
_WORKED_ON = ("status", "priority", "type", "group_id", "assignee_id", "problem_id", "tags")


class AuditEvent(RawModel):
    type: Text = ""
    field_name: Text = ""
    value: Any = None
    previous_value: Any = None


class TicketAudit(RawModel):
    created_at: Time | None = None
    events: list[AuditEvent] = []

    def field_events(self) -> list[AuditEvent]:
        return [event for event in self.events if event.type in ("Create", "Change")]


@dataclass(frozen=True)
class Timeline:
    final: TicketRecord
    audits: Sequence[TicketAudit] = ()  # oldest first

    @property
    def id(self) -> int:
        return self.final.ticket.id

    @property
    def arrived(self) -> datetime:
        return self.final.ticket.created_at or NEVER

    @property
    def arrival_order(self) -> tuple[datetime, int]:
        return self.arrived, self.id

    @property
    def knows_arrival_fields(self) -> bool:
        if not self.audits or (self.audits[0].created_at or NEVER) - self.arrived > IMPORT_LAG:
            return False
        created = {event.field_name: event.value for event in self.audits[0].events if event.type == "Create"}
        return bool(created) and created.get("status") not in SOLVED

    def change_times(self) -> list[datetime]:
        """In order. After the last, the ticket is as it is now, if it says when it was last updated."""
        times = {self.final.ticket.updated_at}
        times.update(reply.created_at for reply in self.final.comments[1:])
        times.update(audit.created_at for audit in self.audits)
        return sorted(max(time, self.arrived) for time in times if time)

    def before(self, time: datetime) -> TicketRecord:
        """Times count whole seconds, so a change in the very second of `time` is taken to come after it."""
        if self.final.ticket.updated_at and self.change_times()[-1] < time:
            # A follow-up can be made without an update to the closed ticket.
            return replace(self.final, ticket=self.final.ticket.model_copy(update={"followup_ids": []}))
        opening, replies = self.final.comments[:1], self.final.comments[1:]
        written = [each for each in replies if max(each.created_at or NEVER, self.arrived) < time]
        return replace(self.final, ticket=self._fields_before(time), comments=[*opening, *written])

    def _fields_before(self, time: datetime) -> RawTicket:
        values = {name: getattr(self.final.ticket, name) for name in (*_FIXED, *_SELDOM_CHANGED)}
        # The first audit holds the ticket's creation, and what the triggers that it fired did.
        past = [*self.audits[:1], *(each for each in self.audits[1:] if self._time_of(each) < time)]
        later = [each for each in self.audits[1:] if self._time_of(each) >= time]
        for audit in reversed(later):
            for event in reversed(audit.field_events()):
                if event.field_name in _SELDOM_CHANGED:
                    values[event.field_name] = event.previous_value or None

        custom_fields = {}
        for audit in past if self.knows_arrival_fields else ():
            for event in audit.field_events():
                if event.field_name in (*_SELDOM_CHANGED, *_WORKED_ON):
                    values[event.field_name] = event.value or None
                elif event.field_name.isdecimal():
                    custom_fields[event.field_name] = event.value
        if isinstance(values.get("tags"), str):
            values["tags"] = values["tags"].replace(",", " ").split()
        values["custom_fields"] = [{"id": number, "value": value} for number, value in custom_fields.items()]
        return RawTicket.model_validate(values)

    def _time_of(self, audit: TicketAudit) -> datetime:
        return max(audit.created_at or NEVER, self.arrived)
