"""Fills a ticket database from a Zendesk export. An import is all or nothing, and can be repeated."""

import sqlite3
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from servers.common.errors import SourceError
from servers.zendesk.backends.files.exports import DESCRIPTION_ID, read_export
from servers.zendesk.backends.sqlite import index, rebuild
from servers.zendesk.backends.sqlite.layout import connected, record_json, stored_record
from servers.zendesk.records import TicketRecord

CACHE_KB = 256_000  # readers are locked out once an import outgrows this and starts writing to the file


def import_tickets(export: Path, db: Path) -> int:
    """Add or update each ticket, and return how many there were. Notes are kept. Raises SourceError."""
    try:
        found = read_export(export.name, export.read_bytes())
        if not found.rows:
            raise SourceError("invalid", f"{export.name} holds no tickets. Give a Zendesk JSON export.")
        is_new = not db.exists()
        if is_new:
            db.parent.mkdir(parents=True, exist_ok=True)
            db.touch(mode=0o600)  # it holds the tickets unredacted
    except OSError as error:
        raise SourceError("invalid", f"{error.filename}: {error.strerror}. Check the path.") from None
    try:
        with connected(db, "rwc") as connection:
            connection.execute(f"PRAGMA cache_size = -{CACHE_KB}")
            imported = _import_records(connection, found.records())
    finally:
        if is_new and not db.stat().st_size:
            db.unlink()
    return imported


def _import_records(db: sqlite3.Connection, records: Iterable[TicketRecord]) -> int:
    index_was_current = rebuild.is_current(db)
    db.execute("INSERT INTO imports DEFAULT VALUES")
    ticket_ids = set()
    for exported in records:
        record = _merged(stored_record(db, exported.ticket.id), exported)
        _store(db, record)
        ticket_ids.add(record.ticket.id)
        if index_was_current:
            index.store(db, index.rows_for(record))
    if index_was_current:
        rebuild.mark_current(db)
    else:
        rebuild.rebuild_at_once(db)
    return len(ticket_ids)


def _merged(old: TicketRecord | None, new: TicketRecord) -> TicketRecord:
    """A row that lacks comments, users or field titles, as a list of tickets does, keeps the ones imported before."""
    if not old:
        return new
    has_thread = any(comment.id != DESCRIPTION_ID for comment in new.comments)
    had_thread = any(comment.id != DESCRIPTION_ID for comment in old.comments)
    comments = new.comments if has_thread or (new.comments and not had_thread) else old.comments
    users = list({user.model_dump_json(): user for user in (*old.users, *new.users)}.values())
    return replace(new, comments=comments, users=users, fields={**old.fields, **new.fields}, url=new.url or old.url)


def _store(db: sqlite3.Connection, record: TicketRecord) -> None:
    ticket_id = record.ticket.id
    db.execute("REPLACE INTO records VALUES (?, ?)", (ticket_id, record_json(record)))
    files = {file.id: file for _, file in record.attachments() if not file.deleted}
    for [file_id] in db.execute("SELECT id FROM attachments WHERE ticket_id = ?", (ticket_id,)).fetchall():
        if file_id not in files:
            db.execute("DELETE FROM attachments WHERE ticket_id = ? AND id = ?", (ticket_id, file_id))
    rows = [(ticket_id, file.id, file.data) for file in files.values() if file.data is not None]
    db.executemany("REPLACE INTO attachments VALUES (?, ?, ?)", rows)
