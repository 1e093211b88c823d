"""Runs every case in each way that it can be run, and adds up the results."""

import asyncio
import multiprocessing
import os
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

from evals.case import Case
from evals.results import CaseResult, EvalUsage, Mode, Results, Trial
from evals.revision import revision
from evals.scores import case_outcome, outcome_counts
from evals.trial import Target, run_trial
from evals.world.data import WorldBuilder
from evals.world.traffic import intercepting_http
from servers.zendesk.schema import AddInternalNote

CONCURRENCY = 6
REAL_CONCURRENCY = 4  # gentle on a provider's rate limit, and on a user's servers
MOST_PROCESSES = 4
TRIALS_WORTH_A_PROCESS = 40  # each imports the model SDKs for itself

Job = tuple[Case, Mode]
Progress = Callable[[CaseResult], object]


def run_suite(cases: Sequence[Case], target: Target, trials: int = 1, on_result: Progress | None = None) -> Results:
    started, began = datetime.now(UTC), time.monotonic()
    jobs = [(case, mode) for case in cases for mode in _modes(case, target)]
    mine, *others = _jobs_by_process(jobs, target, trials)
    with ProcessPoolExecutor(len(others) or 1, initializer=_end_with_parent) as pool:
        elsewhere = [pool.submit(_run_jobs, share, target, trials, on_result) for share in others]
        done = _run_jobs(mine, target, trials, on_result) + [each for share in elsewhere for each in share.result()]
    by_key = {result.key: result for result in done}
    return Results(
        started=started,
        seconds=round(time.monotonic() - began, 1),
        revision=revision(),
        model=target.model or "none",
        servers=str(target.config or "private"),
        trials=trials,
        usage=EvalUsage.total(result.usage for result in done),
        totals=outcome_counts(done, trials),
        cases=[by_key[case.id, mode] for case, mode in jobs],
    )


def _jobs_by_process(jobs: Sequence[Job], target: Target, trials: int) -> list[list[Job]]:
    """One for each process. Whatever reaches a real model or server stays in the first, under one limit."""
    private = [job for job in jobs if job[1] != "live" and not target.config]
    count = max(1, min(os.cpu_count() or 1, MOST_PROCESSES, len(private) * trials // TRIALS_WORTH_A_PROCESS))
    shares = [private[start::count] for start in range(count)]
    shares[0] += [job for job in jobs if job[1] == "live" or target.config]
    return shares


def _end_with_parent() -> None:
    """A pool's worker otherwise waits for ever once its parent has been killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _run_jobs(jobs: Sequence[Job], target: Target, trials: int, on_result: Progress | None) -> list[CaseResult]:
    private, real = asyncio.Semaphore(CONCURRENCY), asyncio.Semaphore(REAL_CONCURRENCY)

    async def one_trial(case: Case, mode: Mode) -> Trial:
        async with real if mode == "live" or target.config else private:
            return await run_trial(case, mode, target, builder)

    async def one_case(case: Case, mode: Mode) -> CaseResult:
        skipped = why_skipped(case, mode, target)
        done = [] if skipped else await asyncio.gather(*(one_trial(case, mode) for _ in range(trials)))
        result = _result(case, mode, done, skipped)
        if on_result:
            on_result(result)
        return result

    async def every_case() -> list[CaseResult]:
        return await asyncio.gather(*(one_case(case, mode) for case, mode in jobs))

    with tempfile.TemporaryDirectory(prefix="triage-evals-") as folder, intercepting_http():
        builder = WorldBuilder(Path(folder))
        return asyncio.run(every_case())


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
        repeated.transcript = []  # one passing transcript is enough, and keeps the page small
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
