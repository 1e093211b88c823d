"""The names of groups and organisations, which tickets refer to by id."""

import sqlite3
from collections.abc import Iterable

from servers.zendesk.backends.sqlite.layout import has_table
from servers.zendesk.records import NamedRecord, RawTicket


def create_table(db: sqlite3.Connection) -> None:
    db.execute("CREATE TABLE IF NOT EXISTS names (kind TEXT, id INTEGER, name TEXT NOT NULL, PRIMARY KEY (kind, id))")


def store(db: sqlite3.Connection, names: Iterable[NamedRecord], *, is_outdated: bool = False) -> None:
    verb = "INSERT OR IGNORE" if is_outdated else "REPLACE"
    db.executemany(f"{verb} INTO names VALUES (?, ?, ?)", [(n.kind, n.id, n.name) for n in names if n.name])


def of_ticket(db: sqlite3.Connection, ticket: RawTicket) -> list[NamedRecord]:
    where = "kind = 'group' AND id = ? OR kind = 'organization' AND id = ?"
    return _selected(db, where, ticket.group_id, ticket.organization_id)


def groups(db: sqlite3.Connection) -> dict[int, str]:
    return {each.id: each.name for each in _selected(db, "kind = 'group'")}


def _selected(db: sqlite3.Connection, where: str, *values: int | None) -> list[NamedRecord]:
    if not has_table(db, "names"):
        return []
    rows = db.execute(f"SELECT kind, id, name FROM names WHERE {where}", values)
    return [NamedRecord(kind=kind, id=number, name=name) for kind, number, name in rows]
