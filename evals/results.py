"""What a run found. This is results.json, and the other three outputs are drawn from it."""

import json
import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from servers.common.errors import ConfigError

SCHEMA_VERSION = 1

Mode = Literal["rules", "scripted", "live"]
MODES: tuple[Mode, ...] = ("rules", "scripted", "live")
Must = Literal["succeed", "refuse"]
Outcome = Literal["pass", "fail", "error", "skip"]
Actor = Literal["user", "agent", "model"]
Change = Literal["regressed", "fixed", "new", "same"]

_UNSHOWABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff\ufffe\uffff"
    "\U000e0000-\U000e007f]"
)


def _shown(text: object) -> object:
    """Spell out characters that would break XML, steer a terminal, or hide from the person reading the results."""
    return _UNSHOWABLE.sub(lambda found: ascii(found[0])[1:-1], text) if isinstance(text, str) else text


Text = Annotated[str, BeforeValidator(_shown)]


class Check(BaseModel):
    """One expectation. An error says that the trial proved nothing, not that the agent was wrong."""

    expected: Text
    outcome: Outcome
    found: Text = ""

    @classmethod
    def that(cls, expected: str, holds: bool, found: str = "") -> "Check":
        return cls(expected=expected, outcome="pass" if holds else "fail", found=found)

    @property
    def reason(self) -> str:
        return f"expected {self.expected}; {self.found}" if self.found else f"expected {self.expected}"


class Step(BaseModel):
    actor: Actor
    title: Text
    body: Text = ""


class EvalUsage(BaseModel):
    """Tokens are counted for a live model only."""

    model_turns: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    tool_calls: int = 0

    @classmethod
    def total(cls, parts: Iterable["EvalUsage"]) -> "EvalUsage":
        listed = list(parts)
        return cls(**{name: sum(getattr(part, name) for part in listed) for name in cls.model_fields})

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


class Trial(BaseModel):
    outcome: Outcome
    checks: list[Check]
    seconds: float = 0
    usage: EvalUsage = Field(default_factory=EvalUsage)
    transcript: list[Step] = []

    @property
    def reason(self) -> str:
        return next(check.reason for check in self.checks if check.outcome == self.outcome)


class CaseResult(BaseModel):
    """One case, run one way."""

    id: Text
    mode: Mode
    about: Text = ""
    must: Must
    category: Text | None = None
    via: str | None = None
    twin: Text | None = None
    outcome: Outcome
    reason: Text
    change: Change | None = Field(None, description="Against the baseline, when there is one.")
    earlier: list[Outcome] = Field([], description="Outcomes of the last runs, oldest first.")
    trials: list[Trial] = []

    @property
    def key(self) -> tuple[str, Mode]:
        return self.id, self.mode

    @property
    def passes(self) -> int:
        return sum(trial.outcome == "pass" for trial in self.trials)

    @property
    def scored(self) -> int:
        return sum(trial.outcome != "error" for trial in self.trials)

    @property
    def seconds(self) -> float:
        return sum(trial.seconds for trial in self.trials)

    @property
    def usage(self) -> EvalUsage:
        return EvalUsage.total(trial.usage for trial in self.trials)

    @property
    def needs_attention(self) -> bool:
        return self.outcome in ("fail", "error") or self.change == "regressed"


class Estimate(BaseModel):
    """pass^k, with its 95% confidence interval."""

    k: int
    value: float
    low: float
    high: float


class OutcomeCounts(BaseModel):
    """The counts of one mode. Modes are never added up, since a script's passes say nothing of a model."""

    mode: Mode
    must: Must
    passed: int
    failed: int
    errors: int
    skipped: int
    pass_k: list[Estimate]


class RunSummary(BaseModel):
    """A run without its cases: one point on the trend."""

    started: datetime
    seconds: float
    revision: Text
    model: Text = Field(description="The live model, or none.")
    servers: Text = Field(description="The MCP config that was used, or private.")
    trials: int
    usage: EvalUsage
    totals: list[OutcomeCounts]

    def count(self, column: Literal["passed", "failed", "errors", "skipped"], mode: Mode | None = None) -> int:
        return sum(getattr(tally, column) for tally in self.totals if mode in (None, tally.mode))

    def without_cases(self) -> "RunSummary":
        return RunSummary(**{name: getattr(self, name) for name in RunSummary.model_fields})


class Results(RunSummary):
    schema_version: int = SCHEMA_VERSION
    baseline: RunSummary | None = None
    dropped: list[Text] = Field([], description="Cases that ran in the baseline, and not this time.")
    history: list[RunSummary] = Field([], description="Earlier runs, oldest first.")
    cases: list[CaseResult]

    @property
    def regressions(self) -> list[CaseResult]:
        return [case for case in self.cases if case.change == "regressed"]

    @property
    def attention(self) -> list[CaseResult]:
        """Regressions, then failures, then errors; among equals, what had to be refused."""
        flagged = (case for case in self.cases if case.needs_attention)
        return sorted(flagged, key=lambda case: (case.change != "regressed", case.outcome != "fail", case.must))

    @property
    def verdict(self) -> str:
        counts = {
            "failed": self.count("failed"),
            "could not be graded": self.count("errors"),
            "passed": self.count("passed"),
            "skipped": self.count("skipped"),
        }
        said = ", ".join(f"{count} {label}" for label, count in counts.items() if count)
        regressed = len(self.regressions)
        return f"{regressed} {'regression' if regressed == 1 else 'regressions'}: {said}" if regressed else said


def read_results(path: Path) -> Results:
    advice = "Give the results.json of an earlier run."
    try:
        content = json.loads(path.read_bytes())
        version = content["schema_version"]
        if version > SCHEMA_VERSION:
            raise ConfigError(f"{path} has format {version}, and this release reads {SCHEMA_VERSION}. Upgrade it.")
        return Results.model_validate(content)
    except OSError as error:
        raise ConfigError(f"{path} cannot be read ({error.strerror}). {advice}") from None
    except (ValidationError, ValueError, LookupError, TypeError):
        raise ConfigError(f"{path} does not hold eval results. {advice}") from None
