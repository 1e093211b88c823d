"""The users and field titles that an export lists beside its tickets. They wait on disk, as there may be millions."""

import sqlite3
from collections.abc import Iterator

from servers.zendesk.backends.files.rows import field_ids, user_ids, with_listed
from servers.zendesk.records import TicketField, TicketRecord, User


class ListedRecords:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.execute("CREATE TEMP TABLE listed (key TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID")
        db.execute("CREATE TEMP TABLE wanted (ticket_id INTEGER NOT NULL, key TEXT NOT NULL)")

    def add(self, item: User | TicketField) -> None:
        kind = "user" if isinstance(item, User) else "field"
        self._db.execute("REPLACE INTO listed VALUES (?, ?)", (f"{kind} {item.id}", item.model_dump_json()))

    def completed(self, record: TicketRecord) -> TicketRecord:
        """The record with what has been listed so far. What it still lacks is noted for `late_tickets`."""
        described = {user.id for user in record.users if user.name and user.role}
        keys = [f"user {each}" for each in sorted(user_ids(record) - described)]
        keys += [f"field {each}" for each in sorted(field_ids(record))]
        found = []
        for key in keys:
            if row := self._db.execute("SELECT json FROM listed WHERE key = ?", (key,)).fetchone():
                found.append((User if key.startswith("user") else TicketField).model_validate_json(row[0]))
            else:
                self._db.execute("INSERT INTO wanted VALUES (?, ?)", (record.ticket.id, key))
        return with_listed(record, found)

    def late_tickets(self) -> Iterator[int]:
        """The tickets that lack something which was listed after them."""
        self._db.execute("CREATE TEMP TABLE late AS SELECT DISTINCT ticket_id FROM wanted JOIN listed USING (key)")
        return (ticket_id for [ticket_id] in self._db.execute("SELECT ticket_id FROM late"))
