"""A model refines the rules' report, or answers a question. If it fails, the rules' report still stands."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import structlog

from agent.connect.failure import CallFailed
from agent.connect.servers import Servers
from agent.guards import filters
from agent.guards.findings import Findings, Refuse, SubmitAnswer
from agent.guards.scope import tickets_named
from agent.guards.seen_evidence import SeenEvidence
from agent.investigate.evidence import Evidence
from agent.model import briefing
from agent.model.budget import Budget, BudgetMeter, budget_spent
from agent.model.errors import ModelStopped
from agent.model.leads import code_leads
from agent.model.loop import Conversation
from agent.model.overview import FoundTicket, overview
from agent.model.providers.client import ModelClient
from agent.model.providers.endpoint import build_endpoint, http_client, read_account
from agent.model.review import AnswerReview, FindingsReview
from agent.model.toolbox import Toolbox
from agent.report.answer import Answer
from agent.report.schema import Problem, Report, Usage
from agent.transcript import Transcript
from servers.common.errors import ConfigError
from servers.zendesk.schema import GetTicket, Ticket

CHECK_SECONDS = 30
LONGEST_REQUEST = 20_000
MOST_NAMED = 20

log = structlog.get_logger()


@asynccontextmanager
async def open_judge(
    spec: str, env: Mapping[str, str], budget: Budget, transcripts: Path | None = None
) -> AsyncIterator["ModelJudge"]:
    """Raises ConfigError. Nothing is sent until there is something to judge."""
    account = read_account(spec, env)
    async with http_client(budget.seconds) as http:
        yield ModelJudge(ModelClient(account, build_endpoint(account, http)), budget, transcripts)


@dataclass(frozen=True)
class _ModelRun:
    """The state of one ticket or question. None of it is shared, so one ticket cannot affect another."""

    seen: SeenEvidence
    meter: BudgetMeter
    toolbox: Toolbox
    transcript: Transcript

    def usage(self, model: str, before: Usage) -> Usage:
        usage = self.meter.usage(model)
        calls = before.tool_calls + usage.tool_calls + self.toolbox.own_calls
        return usage.model_copy(update={"tool_calls": calls, "seconds": round(before.seconds + usage.seconds, 3)})


@dataclass(frozen=True)
class _Question:
    prompt: str
    named: Sequence[int]  # the tickets that the model may read
    required: Sequence[int]  # those of them without which there is no answer
    revs: Sequence[str]
    found: Sequence[FoundTicket] | None  # with --query


@dataclass(frozen=True)
class ModelJudge:
    client: ModelClient
    budget: Budget
    transcripts: Path | None

    async def refine(self, evidence: Evidence, report: Report, servers: Servers) -> Report:
        """Never raises: if the model fails, the rules' report comes back, marked partial with the reason."""
        run = self._start(evidence.label, SeenEvidence.of(evidence), servers)
        review = FindingsReview(report, evidence, run.seen, run.toolbox)
        await self._attempt(run, review, lambda: self._refine(run, review))
        if review.outcome and run.meter.calls_refused_in is not None:
            wanted_more = f"The model wanted more than its {self.budget.tool_calls} tool calls (--max-tool-calls)."
            review.outcome.gaps.append(wanted_more)
        refined = review.outcome or report
        for problem in run.toolbox.problems:
            if problem not in refined.problems:
                refined = refined.with_problem(problem.server, problem.message)
        refined = refined.model_copy(update={"usage": run.usage(self.client.account.name, report.usage)})
        run.transcript.add("report", report=refined.model_dump(mode="json"))
        return refined

    async def ask(
        self,
        prompt: str,
        ticket_ids: Sequence[int],
        servers: Servers,
        revs: Sequence[str] = (),
        search: Callable[[], Awaitable[Sequence[FoundTicket]]] | None = None,
    ) -> Answer:
        """`search` gives the rules' reports on more tickets. Raises ConfigError for a prompt that cannot be asked."""
        if not 0 < len(prompt.strip()) <= LONGEST_REQUEST:
            raise ConfigError(f"The prompt must have 1 to {LONGEST_REQUEST} characters. Give a long text as --ticket.")
        named = list(dict.fromkeys([*ticket_ids, *tickets_named(prompt)]))
        if len(named) > MOST_NAMED:
            raise ConfigError(f"The request names {len(named)} tickets. Ask about {MOST_NAMED} or fewer at a time.")
        question = _Question(prompt, named, ticket_ids, revs, await search() if search else None)
        run = self._start("ask", SeenEvidence(), servers)
        review = AnswerReview(run.seen, run.toolbox)
        await self._attempt(run, review, lambda: self._ask(run, review, question))
        answer = review.outcome or Answer(status="failed")
        run.toolbox.problems += [problem for _, report in question.found or [] for problem in report.problems]
        run.toolbox.own_calls += sum(report.usage.tool_calls for _, report in question.found or [])
        for problem in run.toolbox.problems:
            if problem not in answer.problems:
                answer.problems.append(problem)
        answer.usage = run.usage(self.client.account.name, Usage())
        run.transcript.add("answer", answer=answer.model_dump(mode="json"))
        return answer

    async def check(self) -> str:
        """Have the model make one tool call, which is all that a run needs of it. Raises CallFailed."""
        meter = BudgetMeter(replace(self.budget, turns=2, seconds=min(self.budget.seconds, CHECK_SECONDS)))
        conversation = Conversation(self.client, meter, Transcript(None, "check", ""), [SubmitAnswer])
        try:
            async with _errors_as_stops(meter):
                await conversation.run("This is a connection test.", 'Call submit_answer with "ok".', [], [])
        except ModelStopped as stop:
            raise CallFailed("model", "unavailable", str(stop)) from None
        return f"{self.client.account.name} answers and calls tools"

    def _start(self, label: str, seen: SeenEvidence, servers: Servers) -> _ModelRun:
        meter = BudgetMeter(self.budget)
        transcript = Transcript(self.transcripts, label, self.client.account.name)
        return _ModelRun(seen, meter, Toolbox(servers, seen, meter), transcript)

    async def _attempt(
        self, run: _ModelRun, review: FindingsReview | AnswerReview, work: Callable[[], Awaitable[None]]
    ) -> None:
        """Leaves the result, if there is one, in `review.outcome`."""
        try:
            async with _errors_as_stops(run.meter):
                self.client.check_not_rejected()
                await work()
        except ModelStopped as stop:
            if review.outcome:
                review.outcome.gaps.append(f"The model did not repair what was dropped. {stop}")
            else:
                run.toolbox.problems.append(Problem(server="model", message=str(stop)))
            run.transcript.add("stopped", reason=str(stop))
        finally:
            run.transcript.add("usage", **run.meter.usage(self.client.account.name).model_dump())
            await run.toolbox.close()

    async def _refine(self, run: _ModelRun, review: FindingsReview) -> None:
        evidence, report = review.evidence, review.rules
        revs = [f"{each.repo}={each.sha}" for each in report.revisions if each.chosen_by != "default"]
        tools = await run.toolbox.open([evidence.ticket], revs)
        opening = briefing.triage_opening(evidence, report, await code_leads(evidence, report, run.toolbox, run.seen))
        conversation = Conversation(self.client, run.meter, run.transcript, [Findings], review)
        await conversation.run(briefing.prompt("triage"), opening, briefing.screenshots(evidence), tools)

    async def _ask(self, run: _ModelRun, review: AnswerReview, question: _Question) -> None:
        tickets, unread = await _read_named(run, question.named)
        if missing := [number for number in question.required if number in unread]:
            problems = [Problem(server="zendesk", message=unread[number]) for number in missing]
            review.outcome = Answer(status="failed", unreadable=list(map(str, missing)), problems=problems)
            return
        tools = await run.toolbox.open(tickets, question.revs, question.prompt)
        review.gaps = [f"#{number} could not be read: {reason}" for number, reason in unread.items()]
        opening = briefing.ask_opening(question.prompt, tickets, review.gaps)
        if question.found is not None:
            opening += f"\n\n{overview(question.found, run.seen)}"
        run.seen.texts.append(filters.for_model(question.prompt))  # an answer may name what the question named
        conversation = Conversation[SubmitAnswer | Refuse](
            self.client, run.meter, run.transcript, [SubmitAnswer, Refuse], review
        )
        await conversation.run(briefing.prompt("ask"), opening, [], tools)


async def _read_named(run: _ModelRun, named: Sequence[int]) -> tuple[list[Ticket], dict[int, str]]:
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
        run.seen.record(GetTicket.server, GetTicket.tool, ticket)
    return tickets, {number: outcome for number, outcome in outcomes.items() if isinstance(outcome, str)}


@asynccontextmanager
async def _errors_as_stops(meter: BudgetMeter) -> AsyncIterator[None]:
    """Whatever goes wrong inside, the deadline included, comes out as ModelStopped."""
    try:
        async with asyncio.timeout(meter.seconds_left):
            yield
    except ModelStopped:
        raise
    except TimeoutError:
        raise budget_spent(f"{meter.budget.seconds:g} seconds", "--max-seconds") from None
    except Exception as error:
        log.debug("model_run_crashed", exc_info=True)
        raise ModelStopped(
            f"The model's run crashed ({type(error).__name__}). Run again with --verbose for details."
        ) from None
