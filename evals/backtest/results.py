"""What a backtest found. This is backtest.json, and the page and the summary are drawn from it."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

Aspect = Literal["priority", "type", "group", "problem", "files"]
Standing = Literal["too_few", "better", "worse", "unclear"]


class Share(BaseModel):
    count: int
    of: int
    low: float = Field(description="The 95% Wilson interval.")
    high: float

    @property
    def value(self) -> float:
        return self.count / self.of


class AspectOutcome(BaseModel):
    """One aspect of one ticket."""

    triage: list[str] = Field(description="Its answer, best first; empty if it gave none.")
    team: list[str] = Field(description="How the ticket ended; empty if there is nothing to compare with.")
    agrees: bool
    baselines: dict[str, bool] = Field(description="Whether each plain guess agrees.")
    would_apply: bool = Field(False, description="Whether --apply would have set the field to the triage's answer.")
    reason: str = ""


class ReplayedTicket(BaseModel):
    id: int
    subject: str = Field(description="Redacted.")
    url: str | None
    arrived: datetime
    outcomes: dict[Aspect, AspectOutcome]
    tags: list[str] = Field(description="Those that --apply would have added.")


class SkippedTicket(BaseModel):
    id: int
    reason: str


class AspectScore(BaseModel):
    agreed: Share
    unanswered: int = Field(description="These count as disagreeing.")
    baseline: str = Field(description="The plain guess that did best.")
    baseline_agreed: Share
    standing: Standing = Field(description="Against that baseline, by a sign test at 5%.")


class AppliedScore(BaseModel):
    changed: int
    agreed: Share | None = Field(description="Among the changed tickets that ended with a value in this field.")


class WorstMiss(BaseModel):
    ticket_id: int
    aspect: Aspect
    harm: str


class Backtest(BaseModel):
    schema_version: Literal[1] = 1
    revision: str
    started: datetime
    seconds: float
    query: str
    model: str
    demo: bool
    scores: dict[Aspect, AspectScore] = Field(description="An aspect with nothing to compare is absent.")
    priority_higher: int = Field(description="On how many tickets the triage's priority was above the team's.")
    priority_lower: int
    applied: dict[Aspect, AppliedScore]
    tags: dict[str, int] = Field(description="On how many tickets --apply would have put each.")
    worst_misses: list[WorstMiss]
    notes: list[str] = Field(description="What the replay could not see or know.")
    problems: list[str] = Field(description="Failures that the figures suffer from.")
    skipped: list[SkippedTicket]
    tickets: list[ReplayedTicket]
