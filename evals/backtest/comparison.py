"""Sets one report beside how its ticket ended, and beside plain guesses that also know nothing later."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from agent.report.schema import Report
from agent.rules.fields import TICKET_TYPES
from evals.backtest.history import DeskHistory
from evals.backtest.past_fields import PastFields
from evals.backtest.results import Aspect, AspectOutcome, ReplayedTicket
from evals.backtest.timeline import Timeline
from servers.common.ticket_fields import FieldName, is_group

LEADS = 3  # the similar tickets, or the files, that an agent would look at

COMMONEST = "the commonest value so far"
UNCHANGED = "the value on arrival, or else the commonest"
LATEST_TICKETS = f"the {LEADS} tickets just before"
BUSIEST_FILES = f"the {LEADS} files changed most lately"


@dataclass(frozen=True, kw_only=True)
class TicketComparison:
    report: Report
    timeline: Timeline
    history: DeskHistory
    past: PastFields  # as they stood when this ticket arrived
    fixed_files: Sequence[str]  # these two as REPO:PATH
    busiest_files: Sequence[str]

    def replayed(self) -> ReplayedTicket:
        report = self.report
        priority_reason = "; ".join(report.priority_reasons[:1])
        group_reason = "; ".join(report.group.reasons) if report.group else ""
        outcomes: dict[Aspect, AspectOutcome] = {
            "priority": self._field("priority", report.priority, priority_reason),
            "type": self._field("type", TICKET_TYPES.get(report.kind), ""),
            "group": self._field("group", self._group(), group_reason),
            "problem": self._problem(),
            "files": self._files(),
        }
        tags = (report.would_apply or {}).get("tags")
        return ReplayedTicket(
            id=self.timeline.id,
            subject=report.ticket.subject,
            url=report.ticket.url,
            arrived=self.timeline.arrived,
            outcomes=outcomes,
            tags=[tag for tag in tags.new if tag not in (tags.old or ())] if tags else [],
        )

    def _field(self, name: FieldName, answer: str | None, reason: str) -> AspectOutcome:
        ended = self.history.fields_of(self.timeline.final.ticket)[name]
        on_arrival = self.history.fields_of(self.past.tickets[self.timeline.id])[name]
        commonest = self.past.commonest(name)
        guesses = {COMMONEST: commonest, UNCHANGED: on_arrival or commonest}
        return AspectOutcome(
            triage=[answer] if answer else [],
            team=[ended] if ended else [],
            agrees=bool(ended) and answer == ended,
            baselines={baseline: bool(ended) and guess == ended for baseline, guess in guesses.items()},
            would_apply=name in (self.report.would_apply or {}),
            reason=reason,
        )

    def _group(self) -> str | None:
        """The team's file may spell a group's name otherwise than the account does."""
        if not (group := self.report.group):
            return None
        known = (name for number, name in self.history.groups.items() if is_group(group.id or group.name, number, name))
        return next(known, None) or group.name

    def _problem(self) -> AspectOutcome:
        """The problem or any other ticket of it leads to the problem. One that came later could not be found."""
        own_id, problem_id = self.timeline.id, self.timeline.final.ticket.problem_id
        earlier = (number for number in reversed(self.past.tickets) if number != own_id)
        related = {
            f"#{number}"
            for number in (self.past.tickets if problem_id else ())
            if number != own_id and problem_id in (number, self.history.timelines[number].final.ticket.problem_id)
        }
        similar = [f"#{each.id}" for each in self.report.similar_tickets[:LEADS]]
        return AspectOutcome(
            triage=similar,
            team=[f"#{problem_id}"] if related else [],
            agrees=not related.isdisjoint(similar),
            baselines={LATEST_TICKETS: any(f"#{number}" in related for number in islice(earlier, LEADS))},
        )

    def _files(self) -> AspectOutcome:
        named = list(dict.fromkeys(f"{each.repo}:{each.path}" for each in self.report.locations))[:LEADS]
        fixed = set(self.fixed_files)
        return AspectOutcome(
            triage=named,
            team=sorted(fixed),
            agrees=not fixed.isdisjoint(named),
            baselines={BUSIEST_FILES: not fixed.isdisjoint(self.busiest_files[:LEADS])},
        )
