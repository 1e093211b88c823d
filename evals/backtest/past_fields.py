"""Each ticket's fields as the replay has them so far, and the values that solved tickets have most often."""

from collections import Counter, defaultdict

from evals.backtest.history import DeskHistory
from servers.common.ticket_fields import SOLVED, FieldName
from servers.zendesk.records import RawTicket


class PastFields:
    def __init__(self, history: DeskHistory) -> None:
        self.tickets: dict[int, RawTicket] = {}  # in order of arrival
        self._history = history
        self._solved_with: dict[FieldName, Counter[str]] = defaultdict(Counter)

    def store(self, ticket: RawTicket) -> None:
        if earlier := self.tickets.get(ticket.id):
            self._count(earlier, -1)
        self._count(ticket, +1)
        self.tickets[ticket.id] = ticket

    def commonest(self, name: FieldName) -> str | None:
        """Of equally common values, the earliest ticket's."""
        counts = self._solved_with[name]
        most = max(counts.values(), default=0)
        if not most:
            return None
        values = (self._history.fields_of(each)[name] for each in self.tickets.values() if each.status in SOLVED)
        return next(value for value in values if value and counts[value] == most)

    def _count(self, ticket: RawTicket, step: int) -> None:
        if ticket.status in SOLVED:
            for name, value in self._history.fields_of(ticket).items():
                if value:
                    self._solved_with[name][value] += step
