"""Triages each ticket in order of arrival, with the tickets and the repositories as they stood then."""

from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from itertools import groupby

from agent.connect.connection import in_process
from agent.connect.servers import Servers
from agent.ticket_ref import TicketNumber
from agent.triage import Triage
from evals.backtest.citing_commits import fixed_files
from evals.backtest.comparison import TicketComparison
from evals.backtest.history import DeskHistory
from evals.backtest.past_repository import PastRepository
from evals.backtest.past_tickets import PastTickets
from evals.backtest.progress import ProgressLines
from evals.backtest.results import ReplayedTicket, SkippedTicket
from evals.backtest.timeline import Timeline
from servers.build import build_servers
from servers.common.settings import Settings
from servers.hosting.protocol import mcp_server


@dataclass(kw_only=True)
class TicketReplay:
    history: DeskHistory
    desk: PastTickets
    repositories: Sequence[PastRepository]
    settings: Settings
    triage_with: Callable[[Servers], Triage]
    progress: ProgressLines
    replayed: list[ReplayedTicket] = field(default_factory=list)
    failed: list[SkippedTicket] = field(default_factory=list)
    problems: Counter[str] = field(default_factory=Counter)  # on how many tickets a source or the model failed so

    async def run(self) -> None:
        fixed: dict[int, list[str]] = defaultdict(list)
        for repository in self.repositories:
            for ticket_id, paths in (await fixed_files(repository.original, self.history.replayed)).items():
                fixed[ticket_id] += [f"{repository.original.name}:{path}" for path in paths]

        # A Git server takes only repositories that have a commit, so it is started again when another begins.
        for begun, timelines in groupby(self.history.replayed, self._begun_repositories):
            async with AsyncExitStack() as stack:
                triage = None
                for timeline in timelines:
                    for repository in begun:
                        repository.move_to(timeline.arrived)
                    await self.desk.advance_to(timeline)
                    triage = triage or self.triage_with(await stack.enter_async_context(self._servers(begun)))
                    await self._replay(timeline, triage, fixed[timeline.id] if begun else [])
                    done = len(self.replayed) + len(self.failed)
                    self.progress.count("Replaying", done, len(self.history.replayed))

    def _begun_repositories(self, timeline: Timeline) -> list[PastRepository]:
        return [each for each in self.repositories if each.head_at(timeline.arrived)]

    @asynccontextmanager
    async def _servers(self, repositories: Sequence[PastRepository]) -> AsyncIterator[Servers]:
        """Without Sentry, whose counts and states are always today's, and without any other server."""
        servers = {}
        if repositories:
            servers = build_servers(replace(self.settings, repos=[each.argument for each in repositories]), ["git"])
        servers["zendesk"] = mcp_server(self.desk.service())
        async with AsyncExitStack() as stack:
            connections = {role: await stack.enter_async_context(in_process(role, servers[role])) for role in servers}
            yield Servers(connections, self.settings)

    async def _replay(self, timeline: Timeline, triage: Triage, fixed: Sequence[str]) -> None:
        if timeline.id not in self.desk.fields.tickets:
            self.failed.append(SkippedTicket(id=timeline.id, reason="Its state on arrival could not be worked out."))
            return
        report = await triage(TicketNumber(timeline.id))
        if report.status == "failed":
            self.failed.append(SkippedTicket(id=timeline.id, reason=report.problems[0].message))
            return
        self.problems.update({problem.message for problem in report.problems})
        comparison = TicketComparison(
            report=report,
            timeline=timeline,
            history=self.history,
            past=self.desk.fields,
            fixed_files=fixed,
            busiest_files=await self._busiest_files(timeline) if fixed else [],
        )
        self.replayed.append(comparison.replayed())

    async def _busiest_files(self, timeline: Timeline) -> list[str]:
        changes: Counter[str] = Counter()
        for repository in self.repositories:
            counts = await repository.busiest_files(timeline.arrived)
            changes.update({f"{repository.original.name}:{path}": count for path, count in counts.items()})
        return [file for file, _ in changes.most_common()]
