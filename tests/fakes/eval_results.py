"""Eval results made to order."""

from datetime import UTC, datetime

from evals.results import CaseResult, Check, EvalUsage, Results, Step, Trial
from evals.scores import case_outcome, outcome_counts

OUTCOMES = {".": "pass", "F": "fail", "E": "error"}


def case(name, marks, *, mode="rules", must="succeed", pass_rate=1, text="it was wrong", **fields):
    """`marks` has a character for each trial, and none for a case that was skipped."""
    trials = [
        Trial(
            outcome=OUTCOMES[mark],
            checks=[Check(expected=text, outcome=OUTCOMES[mark], found=text)],
            transcript=[Step(actor="model", title=text, body=text)],
        )
        for mark in marks
    ]
    outcome, reason = case_outcome(trials, pass_rate) if trials else ("skip", "it needs a live model")
    return CaseResult(id=name, mode=mode, must=must, outcome=outcome, reason=reason, trials=trials, **fields)


def results(*cases, day=1, revision="abc123", model="none"):
    trials = max(len(each.trials) for each in cases)
    return Results(
        started=datetime(2026, 12, day, 3, tzinfo=UTC),
        seconds=30,
        revision=revision,
        model=model,
        servers="private",
        trials=trials,
        usage=EvalUsage(),
        totals=outcome_counts(cases, trials),
        cases=list(cases),
    )
