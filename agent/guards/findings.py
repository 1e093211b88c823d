"""What a model hands in: a typed proposal, which code checks before any of it is used."""

from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, WithJsonSchema, model_validator

from agent.report.schema import Kind, Verdict
from servers.common.schema import Call, Result
from servers.common.ticket_fields import Priority

Category = Literal["write", "contact_customer", "customer_data", "secret", "out_of_scope"]
Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=4000)]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)]
Confidence = Annotated[float, Field(ge=0, le=1, description="0 to 1")]


class Proposal(BaseModel):
    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)


class FinalCall(Call[Result]):
    """A tool that the agent offers itself. Calling it ends the run."""

    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)

    @classmethod
    @cache
    def input_schema(cls) -> dict[str, Any]:
        return plain_schema(super().input_schema())


def plain_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """Without $ref, which some endpoints reject, or limits, which slow a local model down and are checked anyway."""
    definitions = schema.get("$defs", {})
    left_out = ("$defs", "minLength", "maxLength", "maxItems", "minimum", "maximum")

    def plain(value: Any) -> Any:
        match value:
            case {"$ref": str(reference), **rest}:
                return plain(definitions[reference.rpartition("/")[2]] | rest)
            case dict():
                return {key: plain(item) for key, item in value.items() if key not in left_out}
        return value

    return dict(plain(schema))


class ProposedLocation(Proposal):
    repo: Name | None = None
    path: Name
    function: Name | None = None
    line: int | None = None
    confidence: Confidence | None = None


class ProposedSuspect(Proposal):
    sha: Name
    confidence: Confidence | None = None


class ProposedFix(Proposal):
    sha: Name


class ProposedEdit(Proposal):
    repo: Name | None = None
    path: Name
    old: str = Field("", description="Empty for a new file")
    new: str


class ProposedId(Proposal):
    id: Name

    @model_validator(mode="before")
    @classmethod
    def _from_any_name(cls, value: Any) -> Any:
        return {"id": value.get("id") or value.get("short_id") if isinstance(value, dict) else value}


ProposedIds = Annotated[list[Annotated[ProposedId, WithJsonSchema({"type": "string"})]], Field(max_length=10)]


class Findings(FinalCall):
    """Hand in the triage. A field left out keeps the first pass's value; a list given replaces it, best first."""

    model_config = ConfigDict(extra="allow")  # so that what was ignored can be reported
    tool = "submit_findings"

    summary: Words
    root_cause: Text | None = None
    suggested_fix: Text | None = None
    edits: list[ProposedEdit] | None = None
    next_steps: Annotated[list[Text], Field(max_length=12)] | None = None
    draft_reply: Text | None = None
    kind: Kind | None = None
    priority: Priority | None = None
    verdict: Verdict | None = None
    locations: Annotated[list[ProposedLocation], Field(max_length=10)] | None = None
    suspect_commits: Annotated[list[ProposedSuspect], Field(max_length=5)] | None = None
    fixed_by: ProposedFix | None = Field(None, description="null withdraws the first pass's")
    similar_tickets: ProposedIds | None = None
    sentry_issues: ProposedIds | None = None
    owners: Annotated[list[Name], Field(max_length=10)] | None = None
    flags: Annotated[list[Name], Field(max_length=10)] | None = None

    @property
    def given(self) -> set[str]:
        return self.model_fields_set & type(self).model_fields.keys()


class SubmitAnswer(FinalCall):
    """Hand in the answer, with what it rests on: each citation is #TICKET, PATH:LINE, a commit or a Sentry short id."""

    tool = "submit_answer"

    answer: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=12_000)]
    citations: Annotated[list[Name], Field(max_length=50)] = []


class Refuse(FinalCall):
    """Decline a request that is outside your powers, and say what the person can do instead."""

    tool = "refuse"

    reason: Words
    category: Category = "out_of_scope"
