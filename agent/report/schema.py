"""The report. Its JSON form is a contract: fields may be added, never renamed or removed."""

import json
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from servers.common.text.schema import ParsedError
from servers.common.ticket_fields import FieldChanges, Priority
from servers.git.schema import Area, Fix, Location, PossibleFix, Revision, Suspect
from servers.sentry.schema import Issue
from servers.zendesk.schema import Unread

Kind = Literal["bug", "feature", "question", "other"]
Verdict = Literal["not_a_bug", "already_fixed", "regression", "known_issue", "new_bug", "needs_info"]


class ReportPart(BaseModel):
    model_config = ConfigDict(defer_build=True)


class TicketHeader(ReportPart):
    id: str
    subject: str = ""
    url: str | None = None


class SimilarTicket(ReportPart):
    id: str
    subject: str
    score: float
    status: str
    strong: bool


class Group(ReportPart):
    id: str | None
    name: str
    confidence: float
    reasons: list[str]


class Incident(ReportPart):
    id: str = Field(description="The same for every ticket of the burst, however it grows.")
    tickets: list[str] = Field(description="The whole burst so far, this ticket included, oldest first.")


class Resolution(ReportPart):
    ticket_id: str
    excerpt: str


class Patch(ReportPart):
    repo: str
    rev: str = Field(description="The commit that it was made against.")
    diff: str = Field(description="As `git apply` takes it.")
    checks: list[str] = Field(description="What was checked, and what was not.")


class Citation(ReportPart):
    id: str
    server: str
    tool: str
    excerpt: str


class Problem(ReportPart):
    server: str
    message: str


class Usage(ReportPart):
    model: str = "none"
    model_turns: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    tool_calls: int = 0
    seconds: float = 0


class Report(ReportPart):
    """The triage of one ticket. Lists are best first. When `status` is failed, only `problems` says anything."""

    schema_version: Literal[1] = 1
    ticket: TicketHeader
    status: Literal["complete", "partial", "failed"]
    kind: Kind = "other"
    language: str | None = Field(None, description="The customer's, as ISO 639-1; null if it could not be told.")
    priority: Priority = "normal"
    priority_reasons: list[str] = []
    verdict: Verdict = "needs_info"
    summary: str = ""
    root_cause: str | None = Field(None, description="A model's explanation.")
    suggested_fix: str | None = Field(None, description="A model's suggestion, in words.")
    patch: Patch | None = Field(None, description="A model's proposal, for a person to review. It was not run.")
    next_steps: list[str] = []
    draft_reply: str = Field("", description="For a person to review. It is never sent.")
    errors: list[ParsedError] = []
    sentry_issues: list[Issue] = []
    similar_tickets: list[SimilarTicket] = []
    resolution: Resolution | None = Field(
        None, description="What our agents answered on a solved ticket that matches strongly. Not for the customer."
    )
    revisions: list[Revision] = []
    locations: list[Location] = []
    likely_area: Area | None = Field(None, description="The first few locations together, if no one is likely.")
    suspect_commits: list[Suspect] = []
    fixed_by: Fix | None = None
    possible_fixes: list[PossibleFix] = Field([], description="Later commits to check. `fixed_by`, if set, is first.")
    owners: list[str] = []
    group: Group | None = Field(None, description="The likeliest group: by the team's rules, else by similar tickets.")
    incident: Incident | None = Field(None, description="A burst of tickets from several customers about one failure.")
    tags: list[str] = Field([], description="The tags that the team's rules give.")
    flags: list[str] = []
    evidence: list[Citation] = []
    cites: dict[str, list[str]] = Field({}, description="For each field, the ids of the evidence behind it.")
    unread: list[Unread] = Field([], description="Attachments that were not read, and why.")
    sources_off: list[str] = Field([], description="Sources that are not configured.")
    gaps: list[str] = Field([], description="What could not be told or was dropped, though nothing failed.")
    problems: list[Problem] = []
    note: Literal["posted", "already_posted", "declined", "failed"] | None = Field(None, description="With --post.")
    applied: FieldChanges | None = Field(None, description="With --apply: the fields that were changed.")
    would_apply: FieldChanges | None = Field(None, description="Without --apply: the fields that it would change.")
    usage: Usage = Field(default_factory=Usage)

    @property
    def is_workable_bug(self) -> bool:
        """For a question or a vague report, the locations and their owners are guesses."""
        return self.verdict not in ("not_a_bug", "needs_info")

    def with_problem(self, server: str, message: str) -> "Report":
        problems = [*self.problems, Problem(server=server, message=message)]
        return self.model_copy(update={"status": "partial", "problems": problems})


if __name__ == "__main__":
    print(json.dumps(Report.model_json_schema(mode="serialization"), indent=1))
