"""Fills a ticket database from a Zendesk export. An import is all or nothing, and can be repeated."""

import sqlite3
from dataclasses import replace
from pathlib import Path

from servers.common.errors import SourceError
from servers.common.text.terms import terms
from servers.zendesk.backends.files.exports import DESCRIPTION_ID, read_export
from servers.zendesk.backends.sqlite.layout import connected, record_json, stamp, stored_record
from servers.zendesk.query import searchable
from servers.zendesk.records import Record
from servers.zendesk.thread.reading import read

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
    imported = set()
    try:
        with connected(db, "rwc") as connection:
            connection.execute(f"PRAGMA cache_size = -{CACHE_KB}")
            connection.execute("INSERT INTO imports DEFAULT VALUES")
            for record in found.records():
                record = _merged(stored_record(connection, record.ticket.id), record)
                _store(connection, record)
                _index(connection, record)
                imported.add(record.ticket.id)
    finally:
        if is_new and not db.stat().st_size:
            db.unlink()
    return len(imported)


def _merged(old: Record | None, new: Record) -> Record:
    """A row that lacks comments, users or field titles, as a list of tickets does, keeps the ones imported before."""
    if not old:
        return new
    has_thread = any(comment.id != DESCRIPTION_ID for comment in new.comments)
    had_thread = any(comment.id != DESCRIPTION_ID for comment in old.comments)
    comments = new.comments if has_thread or (new.comments and not had_thread) else old.comments
    users = list({user.model_dump_json(): user for user in (*old.users, *new.users)}.values())
    return replace(new, comments=comments, users=users, fields={**old.fields, **new.fields}, url=new.url or old.url)


def _store(db: sqlite3.Connection, record: Record) -> None:
    ticket_id = record.ticket.id
    db.execute("REPLACE INTO records VALUES (?, ?)", (ticket_id, record_json(record)))
    files = {file.id: file for _, file in record.attachments() if not file.deleted}
    for [file_id] in db.execute("SELECT id FROM attachments WHERE ticket_id = ?", (ticket_id,)).fetchall():
        if file_id not in files:
            db.execute("DELETE FROM attachments WHERE ticket_id = ? AND id = ?", (ticket_id, file_id))
    rows = [(ticket_id, file.id, file.data) for file in files.values() if file.data is not None]
    db.executemany("REPLACE INTO attachments VALUES (?, ?, ?)", rows)


def _index(db: sqlite3.Connection, record: Record) -> None:
    ticket, reading = record.ticket, read(record)
    columns = (
        *(ticket.id, reading.subject, ticket.status, ticket.priority, ticket.type),
        *(stamp(ticket.created_at), stamp(ticket.updated_at or ticket.created_at)),
        *(ticket.requester_id, ticket.submitter_id, ticket.assignee_id, ticket.organization_id, ticket.group_id),
        *(ticket.via and ticket.via.channel, bool(reading.attachments), " ".join(reading.tags).lower()),
    )
    gist = reading.candidate().text
    db.execute(f"REPLACE INTO tickets VALUES ({', '.join('?' * len(columns))})", columns)
    db.execute("REPLACE INTO gists VALUES (?, ?)", (ticket.id, gist))
    texts = {
        "words": (searchable(reading.subject), searchable(reading.text)),
        "terms": (" ".join(terms(reading.subject)), " ".join(terms(gist))),
    }
    for table, (subject, body) in texts.items():
        db.execute(f"REPLACE INTO {table} (rowid, subject, body) VALUES (?, ?, ?)", (ticket.id, subject, body))
