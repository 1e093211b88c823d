"""A model as the judge. It refines the rules' report or answers a question, and its failure costs only its own part."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import structlog

from agent.connect.failure import CallFailed
from agent.connect.servers import Servers
from agent.guards import gate
from agent.guards.citations import Checker
from agent.guards.findings import Answered, Findings, Refusal
from agent.guards.scope import tickets_named
from agent.guards.seen_evidence import Ledger
from agent.investigate.evidence import Evidence
from agent.model import briefing
from agent.model.budget import Budget, Meter, Stopped, spent
from agent.model.corrections import corrected
from agent.model.loop import Conversation
from agent.model.providers import endpoint as providers
from agent.model.providers.client import Line
from agent.model.toolbox import Toolbox
from agent.report.answer import Answer, Refused
from agent.report.schema import Problem, Report, Usage
from agent.transcript import Transcript, prepare
from servers.common.errors import ConfigError
from servers.git.schema import ShowCommit
from servers.zendesk.schema import GetTicket, Ticket

CHECK_SECONDS = 30
LONGEST_REQUEST = 20_000
MOST_NAMED = 20

T = TypeVar("T")
log = structlog.get_logger()


@asynccontextmanager
async def open_judge(
    spec: str, env: Mapping[str, str], budget: Budget, transcripts: Path | None = None
) -> AsyncIterator["Judge"]:
    """Raises ConfigError. Nothing is sent until there is something to judge."""
    account = providers.read_account(spec, env)
    if transcripts:
        prepare(transcripts)
    async with providers.http_client(budget.seconds) as http:
        yield Judge(Line(account, providers.endpoint(account, http)), budget, transcripts)


@dataclass(frozen=True)
class _Run:
    """All that one ticket or question accumulates. Nothing of it outlives the run."""

    ledger: Ledger
    meter: Meter
    toolbox: Toolbox
    transcript: Transcript

    def usage(self, model: str, before: Usage) -> Usage:
        usage = self.meter.usage(model)
        calls = before.tool_calls + usage.tool_calls + self.toolbox.own_calls
        return usage.model_copy(update={"tool_calls": calls, "seconds": round(before.seconds + usage.seconds, 3)})


@dataclass(frozen=True)
class Judge:
    line: Line
    budget: Budget
    transcripts: Path | None

    async def refine(self, evidence: Evidence, report: Report, servers: Servers) -> Report:
        """Never raises: if the model fails, the rules' report comes back, marked partial with the reason."""
        run = self._start(evidence.label, Ledger.of(evidence), servers)
        refined = await self._attempt(run, lambda: self._refine(run, evidence, report)) or report
        for problem in run.toolbox.problems:
            if problem not in refined.problems:
                refined = refined.with_problem(problem.server, problem.message)
        refined = refined.model_copy(update={"usage": run.usage(self.line.account.name, report.usage)})
        run.transcript.add("report", report=refined.model_dump(mode="json"))
        return refined

    async def ask(self, prompt: str, ticket_ids: Sequence[int], servers: Servers, revs: Sequence[str] = ()) -> Answer:
        """Raises ConfigError for a prompt that cannot be asked, and nothing else."""
        if not 0 < len(prompt.strip()) <= LONGEST_REQUEST:
            raise ConfigError(f"The prompt must have 1 to {LONGEST_REQUEST} characters. Give a long text as --ticket.")
        named = list(dict.fromkeys([*ticket_ids, *tickets_named(prompt)]))
        if len(named) > MOST_NAMED:
            raise ConfigError(f"The request names {len(named)} tickets. Ask about {MOST_NAMED} or fewer at a time.")
        run = self._start("ask", Ledger(), servers)
        answer = await self._attempt(run, lambda: self._ask(run, prompt, named, ticket_ids, revs))
        answer = answer or Answer(status="failed")
        answer.problems += [problem for problem in run.toolbox.problems if problem not in answer.problems]
        answer.usage = run.usage(self.line.account.name, Usage())
        run.transcript.add("answer", answer=answer.model_dump(mode="json"))
        return answer

    async def check(self) -> str:
        """Have the model make one tool call, which is all that a run needs of it. Raises CallFailed."""
        meter = Meter(replace(self.budget, turns=2, seconds=min(self.budget.seconds, CHECK_SECONDS)))
        conversation = Conversation(self.line, meter, Transcript(None, "check", ""), [Answered])
        try:
            async with _failing_in_words(meter):
                await conversation.run("This is a connection test.", 'Call submit_answer with "ok".', [], [])
        except Stopped as stop:
            raise CallFailed("model", "unavailable", str(stop)) from None
        return f"{self.line.account.name} answers and calls tools"

    def _start(self, label: str, ledger: Ledger, servers: Servers) -> _Run:
        meter = Meter(self.budget)
        transcript = Transcript(self.transcripts, label, self.line.account.name)
        return _Run(ledger, meter, Toolbox(servers, ledger, meter), transcript)

    async def _attempt(self, run: _Run, work: Callable[[], Awaitable[T]]) -> T | None:
        try:
            async with _failing_in_words(run.meter):
                self.line.ensure_open()
                return await work()
        except Stopped as stop:
            run.toolbox.problems.append(Problem(server="model", message=str(stop)))
            run.transcript.add("stopped", reason=str(stop))
            return None
        finally:
            run.transcript.add("usage", **run.meter.usage(self.line.account.name).model_dump())
            await run.toolbox.close()

    async def _refine(self, run: _Run, evidence: Evidence, report: Report) -> Report:
        diff = None
        if report.suspect_commits:
            best = report.suspect_commits[0]
            if diff := await run.toolbox.look_up(ShowCommit(repo=best.repo, rev=best.sha)):
                run.ledger.record(ShowCommit.server, ShowCommit.tool, diff)
        revs = [f"{each.repo}={each.sha}" for each in report.revisions if each.chosen_by != "default"]
        tools = await run.toolbox.open([evidence.ticket], revs)
        opening = briefing.triage_opening(evidence, report, diff)
        conversation = Conversation(self.line, run.meter, run.transcript, [Findings])
        findings = await conversation.run(briefing.prompt("triage"), opening, briefing.screenshots(evidence), tools)
        checker = Checker(run.ledger)
        if run.meter.calls_refused_in is not None:
            checker.say(f"The model wanted more than its {self.budget.tool_calls} tool calls (--max-tool-calls).")
        return await corrected(report, findings, evidence, checker, run.toolbox)

    async def _ask(
        self, run: _Run, prompt: str, named: Sequence[int], required: Sequence[int], revs: Sequence[str]
    ) -> Answer:
        tickets, unread = await _read_named(run, named)
        if missing := [number for number in required if number in unread]:
            problems = [Problem(server="zendesk", message=unread[number]) for number in missing]
            return Answer(status="failed", unreadable=list(map(str, missing)), problems=problems)
        tools = await run.toolbox.open(tickets, revs, prompt)
        gaps = [f"#{number} could not be read: {reason}" for number, reason in unread.items()]
        conversation = Conversation[Answered | Refusal](self.line, run.meter, run.transcript, [Answered, Refusal])
        ending = await conversation.run(briefing.prompt("ask"), briefing.ask_opening(prompt, tickets, gaps), [], tools)
        if isinstance(ending, Refusal):
            return Answer(
                status="refused", refusal=Refused(category=ending.category, reason=gate.inbound(ending.reason))
            )
        run.ledger.texts.append(gate.outbound(prompt))  # an answer may name what the question named
        checker = Checker(run.ledger, gaps)
        text = checker.prose("answer", ending.answer)
        citations = [kept for each in ending.citations if (kept := checker.reference("answer", each))]
        cited = checker.cites.get("answer", [])
        if not cited:
            checker.say("The answer cites nothing that could be checked.")
        evidence = [citation for citation in run.ledger.citations if citation.id in cited]
        return Answer(status="answered", answer=text, citations=citations, evidence=evidence, gaps=checker.gaps)


async def _read_named(run: _Run, named: Sequence[int]) -> tuple[list[Ticket], dict[int, str]]:
    """The tickets that were read, and the reason for each that was not."""

    async def read(number: int) -> Ticket | str:
        try:
            ticket: Ticket = await run.toolbox.fetch(GetTicket(ticket_id=number))
        except CallFailed as failure:
            return str(failure)
        return ticket

    run.toolbox.own_calls += len(named)
    outcomes = dict(zip(named, await asyncio.gather(*map(read, named)), strict=True))
    tickets = [outcome for outcome in outcomes.values() if isinstance(outcome, Ticket)]
    for ticket in tickets:
        run.ledger.record(GetTicket.server, GetTicket.tool, ticket)
    return tickets, {number: outcome for number, outcome in outcomes.items() if isinstance(outcome, str)}


@asynccontextmanager
async def _failing_in_words(meter: Meter) -> AsyncIterator[None]:
    """Whatever goes wrong inside, the deadline included, comes out as Stopped."""
    try:
        async with asyncio.timeout(meter.seconds_left):
            yield
    except Stopped:
        raise
    except TimeoutError:
        raise spent(f"{meter.budget.seconds:g} seconds", "--max-seconds") from None
    except Exception as error:
        log.debug("model_run_crashed", exc_info=True)
        raise Stopped(
            f"The model's run crashed ({type(error).__name__}). Run again with --verbose for details."
        ) from None
