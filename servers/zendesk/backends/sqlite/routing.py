"""Routes by a database's solved tickets. After an import, only the newly solved ones are read."""

import asyncio
import json
import sqlite3

from servers.common.deadline import holding
from servers.common.ticket_fields import SOLVED
from servers.zendesk.backends.sqlite import names
from servers.zendesk.backends.sqlite.layout import import_count
from servers.zendesk.backends.sqlite.rebuild import CurrentIndex
from servers.zendesk.precedent.features import SolvedTicket, features_of
from servers.zendesk.precedent.router import MERGED_TAG, MOST_TICKETS, Router
from servers.zendesk.schema import LearntGroup

_NEWEST_SOLVED = (
    'SELECT json_group_array(json_array(id, "group")) FROM (SELECT id, "group" FROM tickets'
    ' WHERE status IN (?, ?) AND "group" IS NOT NULL AND NOT instr(tags, ?) ORDER BY id DESC LIMIT ?)'
)


class DatabaseRouting:
    def __init__(self, index: CurrentIndex) -> None:
        self._index = index
        self._router = Router()
        self._solved: dict[int, SolvedTicket] = {}
        self._names: dict[int, str] = {}
        self._imports = 0
        self._lock = asyncio.Lock()

    async def route(self, ticket_id: int, subject: str, text: str, imports: int) -> LearntGroup | None:
        """`imports` is the database's count of them, as last seen."""
        if imports != self._imports:
            async with holding(self._lock):
                if imports != self._imports:
                    await self._index.read(self._keep_up)
        return self._router.route(ticket_id, subject, text, self._names)

    def _keep_up(self, db: sqlite3.Connection) -> None:
        [listed] = db.execute(_NEWEST_SOLVED, (*SOLVED, MERGED_TAG, MOST_TICKETS)).fetchone()
        groups: dict[int, int] = dict(json.loads(listed))
        known = self._solved
        solved = {number: each for number, each in known.items() if groups.get(number) == each.group_id}
        select = "SELECT terms.rowid, subject, body FROM json_each(?) CROSS JOIN terms ON terms.rowid = value"
        for number, subject, body in db.execute(select, (json.dumps(list(groups.keys() - solved.keys())),)):
            solved[number] = SolvedTicket(number, groups[number], features_of(subject.split(), body.split()))
        self._router.keep_up(solved)
        self._solved, self._names, self._imports = solved, names.groups(db), import_count(db)
