"""One ticket, from its name to its report."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import structlog

from agent.apply_preview import add_preview
from agent.classify.model import WordingModel, shipped_model
from agent.connect.failure import CallFailed
from agent.connect.servers import Servers
from agent.incidents.finder import IncidentFinder
from agent.investigate.evidence import Evidence
from agent.investigate.pipeline import investigate
from agent.posting import NotPosted, asks_first, post
from agent.process import Process
from agent.report.schema import Problem, Report, TicketHeader
from agent.rules.fields import wanted_fields
from agent.rules.incident import with_incident
from agent.rules.judge import judge
from agent.rules.team import Team
from agent.rules.team_rules import with_team
from agent.ticket_ref import TicketFile, TicketRef
from agent.transcript import save_rules_run
from servers.common.errors import SourceError
from servers.zendesk.schema import FILE_TICKET_ID, GetTicket, Ticket

if TYPE_CHECKING:
    from agent.model.judge import ModelJudge

log = structlog.get_logger()


@dataclass(frozen=True, kw_only=True)
class Triage:
    servers: Servers
    process: Process
    revs: Sequence[str] = ()
    model: "ModelJudge | None" = None
    team: Team | None = None
    wording_model: WordingModel = field(default_factory=shipped_model)
    post: bool = False
    apply: bool = False
    is_unattended: bool = False  # if so, nobody is asked before a write, even on a terminal
    transcripts: Path | None = None

    @cached_property
    def _incidents(self) -> IncidentFinder:
        return IncidentFinder(self.wording_model)

    async def __call__(self, ref: TicketRef) -> Report:
        """Always gives a report, so that one bad ticket never stops a batch."""
        began = time.monotonic()
        with structlog.contextvars.bound_contextvars(ticket=ref.label):
            try:
                report = await self._triage(ref, began)
            except NotPosted as failure:
                report = failure.report
            except (CallFailed, SourceError) as error:
                report = _failed(ref, Problem(server="zendesk", message=str(error)))
            except Exception as error:
                log.exception("crashed")
                message = f"The triage crashed ({type(error).__name__}). The log has the details."
                report = _failed(ref, Problem(server="agent", message=message))
            log_outcome(report)
        return report

    async def _triage(self, ref: TicketRef, began: float) -> Report:
        if not isinstance(ref, TicketFile):
            ticket = await self.servers.call(GetTicket(ticket_id=ref.id, host=ref.host))
            return await self.conclude(await self.investigate(ticket, ref.label), began)
        async with self.servers.with_ticket_file(ref.label, ref.read()) as servers:
            of_file = replace(self, servers=servers)
            ticket = await servers.call(GetTicket(ticket_id=FILE_TICKET_ID))
            return await of_file.conclude(await of_file.investigate(ticket, ref.label), began)

    async def investigate(self, ticket: Ticket, label: str) -> Evidence:
        return await investigate(ticket, label, self.servers, self.revs, self.wording_model, self._incidents)

    async def conclude(self, evidence: Evidence, began: float) -> Report:
        """Judges the evidence, and writes to the ticket if asked to. Raises NotPosted."""
        report = by_rules = judge(evidence)
        if self.model:
            report = await self.model.refine(evidence, report, self.servers)
        report = with_incident(report, evidence)
        if self.team:
            report = with_team(report, by_rules, evidence, self.team)
        wanted = wanted_fields(report, by_rules, self.team)
        applies_unasked = self.apply and not asks_first(self.process, is_unattended=self.is_unattended)
        if not (self.servers.ticket_file or applies_unasked):
            await add_preview(report, evidence.ticket, wanted, self.servers)
        report.usage.seconds = round(time.monotonic() - began, 3)
        if self.transcripts and not self.model:
            save_rules_run(self.transcripts, evidence, report)
        if not self.post:
            return report
        fields = wanted if self.apply else None
        return await post(report, evidence, fields, self.servers, self.process, is_unattended=self.is_unattended)


def _failed(ref: TicketRef, problem: Problem) -> Report:
    return Report(ticket=TicketHeader(id=ref.label), status="failed", problems=[problem])


def log_outcome(report: Report) -> None:
    for problem in report.problems:
        write = log.error if report.status == "failed" else log.warning
        write("problem", server=problem.server, message=problem.message)
    if report.status != "failed":
        log.info("triaged", status=report.status, verdict=report.verdict, seconds=report.usage.seconds)
