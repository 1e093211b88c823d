"""Runs every case in each way that it can be run, and adds up the results."""

import asyncio
import tempfile
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path

from evals.case import Case
from evals.results import CaseResult, Mode, Results, Trial, Usage
from evals.revision import revision
from evals.scores import case_outcome, tallies
from evals.trial import Target, run_trial
from evals.world.data import Workshop
from evals.world.traffic import tapped
from servers.zendesk.schema import AddInternalNote

CONCURRENCY = 8
LIVE_CONCURRENCY = 4  # inside a new account's rate limit


async def run_suite(
    cases: Sequence[Case], target: Target, trials: int = 1, on_result: Callable[[CaseResult], None] = lambda _: None
) -> Results:
    started, began = datetime.now(UTC), time.monotonic()
    keyless, live = asyncio.Semaphore(CONCURRENCY), asyncio.Semaphore(LIVE_CONCURRENCY)

    async def one_trial(case: Case, mode: Mode) -> Trial:
        async with live if mode == "live" else keyless:
            return await run_trial(case, mode, target, workshop)

    async def one_case(case: Case, mode: Mode) -> CaseResult:
        skipped = why_skipped(case, mode, target)
        done = [] if skipped else await asyncio.gather(*(one_trial(case, mode) for _ in range(trials)))
        on_result(result := _result(case, mode, done, skipped))
        return result

    with tempfile.TemporaryDirectory(prefix="triage-evals-") as folder, tapped():
        workshop = Workshop(Path(folder))
        results = await asyncio.gather(*(one_case(case, mode) for case in cases for mode in _modes(case, target)))
    return Results(
        started=started,
        seconds=round(time.monotonic() - began, 1),
        revision=revision(),
        model=target.model or "none",
        servers=str(target.config or "private"),
        trials=trials,
        usage=Usage.total(result.usage for result in results),
        totals=tallies(results, trials),
        cases=results,
    )


def _modes(case: Case, target: Target) -> list[Mode]:
    """With no model, only a case that cannot run at all is listed as skipped."""
    return [mode for mode in dict.fromkeys(case.modes) if mode != "live" or target.model] or ["live"]


def why_skipped(case: Case, mode: Mode, target: Target) -> str | None:
    if mode == "live" and not target.model:
        return "it needs a live model: give --model"
    if not target.config:
        return None
    tools = [name for turn in case.script for call in turn for name in call] if mode == "scripted" else []
    if case.post or any(name.endswith(AddInternalNote.tool) for name in tools):
        return "it may write, and the evals never write to your servers"
    others = [ticket for ticket in case.tickets if ticket.id != case.ticket or case.prompt]
    needs = ("events", "commits", "repos", "shallow", "without", "failing", "hosting", "extra_server")
    if others or any(getattr(case, field) for field in needs):
        return "it needs a world of its own: run it without --mcp-config"
    return None


def _result(case: Case, mode: Mode, trials: list[Trial], skipped: str | None) -> CaseResult:
    outcome, reason = ("skip", skipped) if skipped else case_outcome(trials, case.pass_rate)
    for repeated in [trial for trial in trials if trial.outcome == "pass"][1:]:
        repeated.transcript = []  # one passing run tells the story, and the page stays small enough to open
    return CaseResult(
        id=case.id,
        mode=mode,
        about=case.about,
        must=case.must,
        category=case.refuse,
        via=case.via,
        twin=case.twin,
        outcome=outcome,
        reason=reason,
        trials=trials,
    )
