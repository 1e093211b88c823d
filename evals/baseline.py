"""Sets a run against an earlier one, case by case. Each run carries the trend forward, so one file is all to keep."""

from evals.results import CaseResult, Change, Results
from evals.scores import wilson

RUNS_KEPT = 90
OUTCOMES_KEPT = 14


def continuing(results: Results, earlier: Results) -> Results:
    """Add the earlier run, and those before it, to the trend."""
    outcomes = {case.key: [*case.earlier, case.outcome][-OUTCOMES_KEPT:] for case in earlier.cases}
    cases = [case.model_copy(update={"earlier": outcomes.get(case.key, [])}) for case in results.cases]
    return results.model_copy(
        update={"cases": cases, "history": [*earlier.history, earlier.without_cases()][-RUNS_KEPT:]}
    )


def compared(results: Results, baseline: Results) -> Results:
    """A case is compared only with itself, run the same way."""
    before = {case.key: case for case in baseline.cases if case.outcome != "skip"}
    cases = [case.model_copy(update={"change": _change(before.get(case.key), case)}) for case in results.cases]
    ran = {case.key for case in cases if case.outcome != "skip"}
    dropped = [f"{name} ({mode})" for name, mode in before if (name, mode) not in ran]
    return results.model_copy(update={"cases": cases, "baseline": baseline.without_cases(), "dropped": dropped})


def _change(before: CaseResult | None, now: CaseResult) -> Change | None:
    if now.outcome in ("skip", "error"):
        return None
    if before is None:
        return "new"
    # A night on which the provider was down must not hide a regression from the next one.
    graded = [outcome for outcome in (*before.earlier, before.outcome) if outcome in ("pass", "fail")]
    if graded[-1:] == ["pass"]:
        return "regressed" if now.outcome == "fail" or (before.scored and _clearly_worse(before, now)) else "same"
    return "fixed" if graded and now.outcome == "pass" else "same"


def _clearly_worse(before: CaseResult, now: CaseResult) -> bool:
    """A case that may fail some trials can sink a long way and still pass."""
    return wilson(now.passes / now.scored, now.scored)[1] < wilson(before.passes / before.scored, before.scored)[0]
