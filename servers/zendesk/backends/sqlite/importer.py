"""Fills a ticket database from a Zendesk export of any size. An import is all or nothing, and can be repeated."""

import sqlite3
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from servers.common.errors import SourceError
from servers.zendesk.backends.files.export_files import json_values
from servers.zendesk.backends.files.exports import ExportItem, OtherRecord, export_items
from servers.zendesk.backends.files.rows import TicketRow, number_attachments
from servers.zendesk.backends.sqlite import index, merge, names, rebuild, updates
from servers.zendesk.backends.sqlite.indexer import Indexer
from servers.zendesk.backends.sqlite.layout import (
    DELETIONS_TABLE,
    connected,
    import_count,
    parsed_record,
    record_json,
    stored_json,
)
from servers.zendesk.backends.sqlite.listed import ListedRecords
from servers.zendesk.records import NamedRecord, TicketRecord


@dataclass(frozen=True)
class ImportSummary:
    imported: int
    outdated: int  # tickets of which the database has a newer state, or that were deleted since
    deleted: int
    lacking_comments: int  # tickets whose thread Zendesk did not export whole
    skipped: list[str]  # the kinds of record that were of no use


def import_tickets(export: Path, db: Path, *, processes: int = 0) -> ImportSummary:
    """Adds, updates or deletes each ticket, and keeps the notes. Raises SourceError.

    A large import starts `processes` others to make the search index.
    """
    with ExitStack() as stack:
        try:
            file = stack.enter_context(export.open("rb"))
            is_new = not db.exists()
            if is_new:
                db.parent.mkdir(parents=True, exist_ok=True)
                db.touch(mode=0o600)  # it holds the tickets unredacted
        except OSError as error:
            raise SourceError("invalid", f"{error.filename}: {error.strerror}. Check the path.") from None
        try:
            # Committed first, so that a first import which is killed leaves a database that opens.
            with connected(db, "rwc") as connection:
                if not import_count(connection):
                    index.create_empty(connection)
                    rebuild.mark_current(connection)
            with connected(db, "import") as connection, closing(Indexer(connection, processes)) as indexer:
                items = export_items(json_values(export.name, file))
                return _Import(connection, indexer).run(export.name, items)
        except BaseException:
            if is_new:
                db.unlink(missing_ok=True)
            raise


class _Import:
    def __init__(self, db: sqlite3.Connection, indexer: Indexer) -> None:
        self._db = db
        self._indexer = indexer
        self._listed = ListedRecords(db)
        self._others: Counter[str] = Counter()
        db.execute("CREATE TEMP TABLE outcomes (id INTEGER PRIMARY KEY, outcome TEXT, lacks_comments INTEGER)")
        db.execute(DELETIONS_TABLE)
        names.create_table(db)

    def run(self, name: str, items: Iterable[ExportItem]) -> ImportSummary:
        index_was_current = rebuild.is_current(self._db)
        if not index_was_current:
            index.create_empty(self._db)
        self._db.execute("INSERT INTO imports DEFAULT VALUES")
        for item in items:
            if isinstance(item, TicketRow):
                self._apply(item)
            elif isinstance(item, OtherRecord):
                self._others[item.kind] += 1
            elif isinstance(item, NamedRecord):
                names.store(self._db, [item])
            else:
                self._listed.add(item)
        summary = self._summary(name)
        for ticket_id in self._listed.late_tickets():
            if text := stored_json(self._db, ticket_id):
                self._store(self._listed.completed(parsed_record(text)), text)
        self._indexer.flush()
        if not index_was_current:
            for row in self._db.execute("SELECT id, json FROM records WHERE id NOT IN (SELECT id FROM tickets)"):
                self._indexer.update(*row)
            self._indexer.flush()
        rebuild.mark_current(self._db)
        return summary

    def _apply(self, row: TicketRow) -> None:
        exported = row.read()
        record, ticket = exported.record, exported.record.ticket
        text = stored_json(self._db, ticket.id)
        stored = parsed_record(text) if text else None
        if stored and (difference := merge.difference_in_origin(stored, record)):
            advice = "Import each Zendesk account into a database of its own."
            raise SourceError("invalid", f"{row.place}: ticket {ticket.id} {difference}. {advice}")
        is_outdated = merge.is_older(record, stored) if stored else self._was_deleted_since(record)
        outcome = "outdated" if is_outdated else "imported"
        names.store(self._db, record.names, is_outdated=is_outdated)
        if ticket.status == "deleted":
            if not (stored and is_outdated):
                self._delete(record, is_outdated=is_outdated)
                outcome = "deleted"
        elif stored or not is_outdated:
            exported = replace(exported, record=self._listed.completed(replace(record, names=())))
            if stored and ticket.updated_at and ticket.updated_at == stored.ticket.updated_at:
                # The same row again knows nothing of the fields that we have set since.
                replaced = updates.replaced_values(self._db, ticket.id)
                unchanged = {name for name, value in replaced.items() if getattr(ticket, name) == value}
                exported = replace(exported, given=exported.given - unchanged)
            self._store(merge.merged(stored, exported) if stored else exported.record, text)
        # An older row for a ticket that this export has already brought changes nothing that is counted.
        verb = "INSERT OR IGNORE" if outcome == "outdated" else "REPLACE"
        self._db.execute(f"{verb} INTO outcomes VALUES (?, ?, ?)", (ticket.id, outcome, exported.lacks_comments))

    def _was_deleted_since(self, record: TicketRecord) -> bool:
        """Only a later change brings a deleted ticket back, as when an agent restores it."""
        row = self._db.execute("SELECT deleted_at FROM deletions WHERE id = ?", (record.ticket.id,)).fetchone()
        return bool(row) and (index.sortable_time(record.ticket.updated_at) or "") <= row[0]

    def _delete(self, record: TicketRecord, *, is_outdated: bool) -> None:
        ticket = record.ticket
        self._db.execute("DELETE FROM records WHERE id = ?", (ticket.id,))
        self._db.execute("DELETE FROM attachments WHERE ticket_id = ?", (ticket.id,))
        if not is_outdated:
            deleted_at = index.sortable_time(ticket.updated_at or datetime.now(UTC))
            self._db.execute("REPLACE INTO deletions VALUES (?, ?)", (ticket.id, deleted_at))
        self._indexer.update(ticket.id, None)

    def _store(self, record: TicketRecord, stored_text: str | None) -> None:
        ticket_id = record.ticket.id
        select = "SELECT id FROM attachments WHERE ticket_id = ?"
        held = {file_id for [file_id] in self._db.execute(select, (ticket_id,))} if stored_text else set()
        number_attachments(record, above=max(held, default=0))
        files = {file.id: file for _, file in record.attachments() if not file.deleted}
        for file_id in held - files.keys():
            self._db.execute("DELETE FROM attachments WHERE ticket_id = ? AND id = ?", (ticket_id, file_id))
        for file in files.values():
            if file.data is not None:
                self._db.execute("REPLACE INTO attachments VALUES (?, ?, ?)", (ticket_id, file.id, file.data))
        if (text := record_json(record)) != stored_text:
            self._db.execute("REPLACE INTO records VALUES (?, ?)", (ticket_id, text))
            self._indexer.update(ticket_id, text)

    def _summary(self, name: str) -> ImportSummary:
        counts = Counter(dict(self._db.execute("SELECT outcome, count(*) FROM outcomes GROUP BY outcome").fetchall()))
        if not counts:
            holds = f"{self._others.most_common(1)[0][0]}, and no tickets" if self._others else "no tickets"
            raise SourceError("invalid", f"{name} holds {holds}. Give a Zendesk JSON export of tickets.")
        [lacking] = self._db.execute("SELECT count(*) FROM outcomes WHERE lacks_comments").fetchone()
        skipped = [kind for kind in self._others if kind not in ("users", "ticket fields", "groups", "organizations")]
        return ImportSummary(counts["imported"], counts["outdated"], counts["deleted"], lacking, skipped)
