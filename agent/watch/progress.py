"""How far one watch has got: with its polls, and with each ticket. All its workers share this."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from agent.watch.database import QueueDatabase

_TICKET = "watch = :watch AND id = :id"


@dataclass(frozen=True)
class WatchProgress:
    started_at: float
    backlog_until: float  # the backlog was too long to list, and includes every ticket opened up to this time
    polled_at: float


@dataclass(frozen=True)
class TicketProgress:
    updated_at: float = 0  # by Zendesk's clock: the ticket's last change that a job has read or will read
    read_at: float = 0
    backlog_at: float | None = None  # it matched before the first start, so only a comment after this counts
    comment_id: int | None = None  # the customer's last comment that a job has taken on
    job: str | None = None  # that job, until it ends
    set_aside_at: float | None = None


class ProgressStore:
    def __init__(self, database: QueueDatabase, watch: str) -> None:
        self._database = database
        self._watch = watch

    async def watch(self) -> WatchProgress | None:
        rows = await self._execute(
            "SELECT started_at, backlog_until, polled_at FROM triage_watches WHERE name = :watch"
        )
        return WatchProgress(**rows[0]) if rows else None

    async def start(self, progress: WatchProgress, backlog: Mapping[int, float]) -> None:
        """`backlog` has each ticket's last change. Of workers that start together, the first one's counts."""
        watch = (
            "INSERT INTO triage_watches VALUES (:watch, :started_at, :backlog_until, :polled_at)"
            " ON CONFLICT DO NOTHING RETURNING name"
        )
        ticket = "INSERT INTO triage_tickets (watch, id, updated_at, backlog_at) VALUES (:watch, :id, :at, :at)"
        tickets = [{"watch": self._watch, "id": ticket_id, "at": at} for ticket_id, at in backlog.items()]

        def insert(connection: sa.Connection) -> None:
            if connection.execute(sa.text(watch), {"watch": self._watch, **vars(progress)}).all() and tickets:
                connection.execute(sa.text(ticket), tickets)

        await self._database.transaction(insert)

    async def record_poll(self, at: float) -> None:
        await self._execute("UPDATE triage_watches SET polled_at = :at WHERE name = :watch", at=at)

    async def ticket(self, ticket_id: int) -> TicketProgress:
        columns = "updated_at, read_at, backlog_at, comment_id, job, set_aside_at"
        rows = await self._execute(f"SELECT {columns} FROM triage_tickets WHERE {_TICKET}", id=ticket_id)
        return TicketProgress(**rows[0]) if rows else TicketProgress()

    async def last_changes(self, ticket_ids: Collection[int]) -> dict[int, float]:
        ids = _listed(ticket_ids)
        rows = await self._execute(f"SELECT id, updated_at FROM triage_tickets WHERE watch = :watch AND id IN ({ids})")
        return {row["id"]: row["updated_at"] for row in rows}

    async def record_change(self, ticket_id: int, updated_at: float) -> None:
        await self._upsert(ticket_id, {"updated_at": updated_at}, only_if="triage_tickets.updated_at < :updated_at")

    async def record_read(self, ticket_id: int, read_at: float) -> None:
        await self._upsert(ticket_id, {"read_at": read_at}, only_if="triage_tickets.read_at < :read_at")

    async def claim(self, ticket_id: int, comment_id: int, job: str, read_at: float) -> bool:
        """Whether this job is the one to triage the ticket as far as this comment."""
        is_new = "triage_tickets.comment_id IS NULL OR triage_tickets.comment_id <> :comment_id"
        is_unfinished = "triage_tickets.job = :job OR triage_tickets.set_aside_at IS NOT NULL"
        values = {"comment_id": comment_id, "job": job, "read_at": read_at, "set_aside_at": None}
        return await self._upsert(ticket_id, values, only_if=f"{is_new} OR {is_unfinished}")

    async def finish(self, ticket_id: int, job: str) -> None:
        await self._execute(
            f"UPDATE triage_tickets SET job = NULL WHERE {_TICKET} AND job = :job", id=ticket_id, job=job
        )

    async def reopen_for_incident(self, ticket_ids: Collection[int], level: int, found_on: int) -> list[int]:
        """Those that were triaged before their incident reached this level of priority. Each is given out once."""
        await self._upsert(found_on, {"incident_level": level})
        where = (
            f"watch = :watch AND id IN ({_listed(ticket_ids)}) AND comment_id IS NOT NULL AND incident_level < :level"
        )
        changes = "incident_level = :level, comment_id = NULL"
        rows = await self._execute(f"UPDATE triage_tickets SET {changes} WHERE {where} RETURNING id", level=level)
        return [row["id"] for row in rows]

    async def set_aside(self, ticket_id: int) -> None:
        await self._upsert(ticket_id, {"set_aside_at": time.time()})

    async def forget_failure(self, ticket_id: int) -> None:
        """For a ticket that needs no triage now. If it comes to match again, it is taken as new."""
        changes = "set_aside_at = NULL, comment_id = NULL, job = NULL"
        await self._execute(f"UPDATE triage_tickets SET {changes} WHERE {_TICKET}", id=ticket_id)

    async def tickets_set_aside(self) -> list[int]:
        """The latest first."""
        where = "watch = :watch AND set_aside_at IS NOT NULL"
        rows = await self._execute(f"SELECT id FROM triage_tickets WHERE {where} ORDER BY set_aside_at DESC")
        return [row["id"] for row in rows]

    async def _upsert(self, ticket_id: int, values: Mapping[str, object], only_if: str = "TRUE") -> bool:
        statement = (
            f"INSERT INTO triage_tickets (watch, id, {', '.join(values)})"
            f" VALUES (:watch, :id, {', '.join(f':{name}' for name in values)})"
            f" ON CONFLICT (watch, id) DO UPDATE SET {', '.join(f'{name} = :{name}' for name in values)}"
            f" WHERE {only_if} RETURNING id"
        )
        return bool(await self._execute(statement, id=ticket_id, **values))

    async def _execute(self, statement: str, **values: object) -> list[sa.RowMapping]:
        return await self._database.execute(statement, watch=self._watch, **values)


def _listed(ticket_ids: Collection[int]) -> str:
    return ", ".join(f"{each:d}" for each in ticket_ids) or "NULL"
