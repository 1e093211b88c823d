"""Notes and changes of fields, written to the ticket database."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from servers.common.ticket_fields import WantedFields
from servers.zendesk import note
from servers.zendesk.backends.sqlite import index, names, rebuild
from servers.zendesk.backends.sqlite.layout import has_table, record_json
from servers.zendesk.field_update import API_NAMES, FieldUpdate, PastChange, history_from, planned_update
from servers.zendesk.note_marker import marker_in
from servers.zendesk.records import RawTicket, TicketRecord
from servers.zendesk.schema import AddInternalNote, RouteOutcome, RouteTicket

_CHANGES_TABLE = (
    "CREATE TABLE IF NOT EXISTS field_changes (id INTEGER PRIMARY KEY, ticket_id INTEGER NOT NULL, field TEXT NOT NULL,"
    " old TEXT NOT NULL, new TEXT NOT NULL, created_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP)",
    "CREATE INDEX IF NOT EXISTS field_changes_by_ticket ON field_changes (ticket_id)",
)


def update(db: sqlite3.Connection, record: TicketRecord, call: RouteTicket) -> RouteOutcome:
    fields = due_fields(db, record, call)
    posted = _add_note(db, record, call.note, fields) if call.note else False
    if fields.changes:
        _set_fields(db, record, fields)
    return fields.outcome(posted=posted)


def due_fields(db: sqlite3.Connection, record: TicketRecord, wanted: WantedFields) -> FieldUpdate:
    return planned_update(wanted, record, names.groups(db), history_from(_past_changes(db, record.ticket)))


def has_our_changes(db: sqlite3.Connection, ticket_id: int) -> bool:
    return bool(_our_changes(db, ticket_id))


def replaced_values(db: sqlite3.Connection, ticket_id: int) -> dict[str, Any]:
    """What each field that we set held before we first did, by the API's name for it."""
    return {API_NAMES[change.field]: change.old for change in reversed(_our_changes(db, ticket_id))}


def _add_note(db: sqlite3.Connection, record: TicketRecord, call: AddInternalNote, fields: FieldUpdate) -> bool:
    bodies = db.execute("SELECT body FROM notes WHERE ticket_id = ? ORDER BY id", (call.ticket_id,))
    earlier = [marker for [body] in bodies if (marker := marker_in(body))]
    if due := note.due_note(call, record, earlier):
        values = (call.ticket_id, due.marker.read_to, due.marker.partial, fields.told_in(due).text)
        db.execute("INSERT INTO notes (ticket_id, read_to, partial, body) VALUES (?, ?, ?, ?)", values)
    return due is not None


def _set_fields(db: sqlite3.Connection, record: TicketRecord, fields: FieldUpdate) -> None:
    """`updated_at` stays, or the next import would take its newer rows for outdated ones."""
    ticket = record.ticket
    for statement in _CHANGES_TABLE:
        db.execute(statement)
    for name in fields.changes:
        old, new = getattr(ticket, API_NAMES[name]), fields.values[API_NAMES[name]]
        row = (ticket.id, name, json.dumps(old), json.dumps(new))
        db.execute("INSERT INTO field_changes (ticket_id, field, old, new) VALUES (?, ?, ?, ?)", row)
    changed = replace(record, ticket=ticket.model_copy(update=fields.values), names=())
    db.execute("UPDATE records SET json = ? WHERE id = ?", (record_json(changed), ticket.id))
    if rebuild.is_current(db):
        index.store(db, [index.rows_for(changed)])
    else:
        db.execute("INSERT INTO imports DEFAULT VALUES")  # so that an unfinished or temporary index starts again


def _our_changes(db: sqlite3.Connection, ticket_id: int) -> list[PastChange]:
    if not has_table(db, "field_changes"):
        return []
    rows = db.execute("SELECT field, old, new FROM field_changes WHERE ticket_id = ? ORDER BY id", (ticket_id,))
    return [PastChange(field, json.loads(old), json.loads(new), "us") for field, old, new in rows]


def _past_changes(db: sqlite3.Connection, ticket: RawTicket) -> Iterator[PastChange]:
    """Ours, and between them whatever an import has changed, which is taken for a person's work."""
    last: dict[str, Any] = {}
    for change in _our_changes(db, ticket.id):
        if last.get(change.field, change.old) != change.old:
            yield PastChange(change.field, last[change.field], change.old, "person")
        yield change
        last[change.field] = change.new
    for field, api_name in API_NAMES.items():
        if field in last and last[field] != getattr(ticket, api_name):
            yield PastChange(field, last[field], getattr(ticket, api_name), "person")
