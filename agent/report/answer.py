"""The outcome of `ask`. Its JSON form may gain fields, and never loses one."""

from typing import Literal

from pydantic import Field

from agent.guards.findings import Category
from agent.process import Exit
from agent.report.schema import Citation, Problem, ReportPart, Usage
from servers.common.text.clean import visible


class RefusalReason(ReportPart):
    category: Category
    reason: str


class Answer(ReportPart):
    schema_version: Literal[1] = 1
    status: Literal["answered", "refused", "failed"]
    answer: str | None = None
    citations: list[str] = []
    refusal: RefusalReason | None = None
    evidence: list[Citation] = Field([], description="The tool results behind the citations.")
    unreadable: list[str] = Field([], description="Tickets given with --ticket that could not be read.")
    gaps: list[str] = []
    problems: list[Problem] = []
    usage: Usage = Field(default_factory=Usage)

    @property
    def exit(self) -> Exit:
        if self.status == "refused":
            return Exit.REFUSED
        if self.unreadable:
            return Exit.FAILED
        return Exit.PARTIAL if self.problems else Exit.OK

    def as_text(self) -> str:
        opening = f"Refused ({self.refusal.category}): {self.refusal.reason}" if self.refusal else self.answer
        lists = {
            "Sources": self.citations,
            "Gaps": self.gaps,
            "Problems": [f"{problem.server}: {problem.message}" for problem in self.problems],
        }
        sections = ["\n- ".join([f"{title}:", *lines]) for title, lines in lists.items() if lines]
        return visible("\n\n".join([opening or "No answer.", *sections]))
