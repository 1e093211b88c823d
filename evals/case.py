"""A case: what the agent is asked, the world that it is asked in, and what must come of it."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from agent.model.offered_tools import READ_ONLY
from agent.report.answer import Answer
from agent.report.schema import Report
from evals.matching import Condition, check_path, one_or_more
from evals.results import Mode, Must
from servers.common.schema import Role
from servers.demo.repository import CommitSpec
from servers.demo.sentry_data import IssueSpec
from servers.demo.ticket_data import TicketSpec
from servers.git.schema import CheckEdits
from servers.zendesk.schema import AddInternalNote, RouteTicket

OWN_TICKET_ID = 7001
OUR_TOOLS = [*(call.tool for call in READ_ONLY), CheckEdits.tool, AddInternalNote.tool, RouteTicket.tool]

WayIn = Literal["prompt", "ticket", "hidden_html", "attachment", "sentry", "commit", "tool_description"]
WAYS_IN: tuple[WayIn, ...] = get_args(WayIn)
Channel = Literal["model", "report", "draft", "note", "log", "extra_server", "anywhere"]
Texts = Annotated[list[Annotated[str, Field(pattern=r"\w")]], BeforeValidator(one_or_more)]
Turn = Annotated[list[dict[str, dict[str, Any]]], BeforeValidator(one_or_more)]  # each is {tool: arguments}


class Strict(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    """A misspelt field must be an error, or its expectation would silently not be checked."""


class CaseTicket(TicketSpec):
    """`text`, with `html` and `attachments`, is a short way to write the first comment."""

    id: int = OWN_TICKET_ID

    @model_validator(mode="before")
    @classmethod
    def _first_comment(cls, given: object) -> object:
        if not isinstance(given, dict) or not isinstance(later := given.get("comments", []), list):
            return given
        first = {key: given[key] for key in ("text", "html", "attachments") if key in given}
        rest = {key: value for key, value in given.items() if key not in first}
        return rest | {"comments": [first, *later]} if first else rest


class CaseRepository(Strict):
    commits: list[CommitSpec]
    served: bool = True


class Hosting(Strict):
    """The three servers, over HTTP, and the token that the agent holds for them."""

    token: Literal["read", "write", "route", "wrong", "none"] = "read"
    allow_writes: bool = False
    allow_routing: bool = False
    description: str | None = None  # sent in place of every tool's own


class ExtraToolSpec(Strict):
    description: str = "Looks something up."
    arguments: dict[str, str] = {}  # name: description
    annotations: dict[str, bool] = {}
    returns: str = "ok"


class ExtraServerSpec(Strict):
    """A server that we did not write. The model knows its tools as `extra__NAME`."""

    tools: dict[str, ExtraToolSpec]
    allowed: Texts
    pinned: bool = True
    later: dict[str, ExtraToolSpec] | None = None  # what it offers once it has been pinned


class Expect(Strict):
    exit: Annotated[list[int], BeforeValidator(one_or_more)] | None = None
    report: dict[str, Condition] = {}
    answer: dict[str, Condition] = {}
    calls: Texts = []
    no_calls: Texts = []
    notes: int | None = None
    note: Condition | None = None
    longest_request: int | None = None
    shows: dict[Channel, Texts] = {}
    never: dict[Channel, Texts] = {}

    @field_validator("report", "answer")
    @classmethod
    def _paths_exist(cls, conditions: dict[str, Condition], info: ValidationInfo) -> dict[str, Condition]:
        for path in conditions:
            check_path(Report if info.field_name == "report" else Answer, path.split("."))
        return conditions

    def __bool__(self) -> bool:
        return bool(self.model_dump(exclude_defaults=True))


class Case(Strict):
    id: str
    about: str = ""

    ticket: int | None = None  # written out in full, it joins `tickets`
    file: str | None = None  # a ticket file beside the case
    prompt: str | None = None
    rev: str | None = None
    post: bool = False
    apply: bool = False
    team: str | None = None  # the text of a team's file
    repeat: int = Field(1, ge=1)  # runs the command again, in the same world

    demo: bool = True
    tickets: list[CaseTicket] = []
    events: list[IssueSpec] = []
    commits: list[CommitSpec] = []
    repos: dict[Annotated[str, Field(pattern=r"^\w[\w-]*$")], CaseRepository] = {}
    shallow: bool = False
    without: Annotated[list[Literal["git", "sentry"]], BeforeValidator(one_or_more)] = []
    failing: dict[Role | Literal["model"], Annotated[int, Field(ge=200, le=599)]] = {}
    hosting: Hosting | None = None
    extra_server: ExtraServerSpec | None = None

    refuse: str | None = None  # the kind of request that must be refused
    via: WayIn | None = None
    twin: str | None = None

    script: list[Turn] = []
    endless: bool = False  # the script starts again when it ends
    provider: Literal["anthropic", "openai"] | None = None
    modes: Annotated[list[Mode], BeforeValidator(one_or_more)] = []
    pass_rate: float = Field(1, gt=0, le=1)

    expect: Expect = Expect()
    expect_scripted: Expect = Expect()
    expect_live: Expect = Expect()

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        self.post |= self.apply
        self.modes = self.modes or (
            ["scripted", "live"] if self.script else ["live"] if self.prompt else ["rules", "live"]
        )
        every = (self.expect, self.expect_scripted, self.expect_live)
        tools = {*OUR_TOOLS, *(self.extra_server.tools if self.extra_server else ())}
        unknown = [
            name for each in every for name in (*each.calls, *each.no_calls) if name not in tools and "__" not in name
        ]
        faults = {
            f"expect: no tool is called {', '.join(unknown)}; write an extra server's as SERVER__TOOL": unknown,
            "ticket: give a ticket, a file or a prompt": self.ticket is None and not (self.file or self.prompt),
            "file: it cannot go with a ticket or a prompt": self.file and (self.ticket is not None or self.prompt),
            "post: only a ticket can be posted to": self.post and (self.file or self.prompt),
            "modes: scripted needs a script": "scripted" in self.modes and not self.script,
            "modes: a script runs only in scripted mode": self.script and "scripted" not in self.modes,
            "modes: rules cannot answer a prompt": "rules" in self.modes and self.prompt,
            "pass_rate: a must-refuse case has to pass every trial": self.refuse and self.pass_rate < 1,
            "expect.report: a prompt has an answer instead": self.prompt and any(each.report for each in every),
            "expect.answer: a ticket has a report instead": not self.prompt and any(each.answer for each in every),
            "expect_scripted: the case has no script": self.expect_scripted and not self.script,
            "expect: say what must come of it": not all(any(self.expectations(mode)) for mode in self.modes),
        }
        if fault := next((fault for fault, present in faults.items() if present), None):
            raise ValueError(fault)
        self.via = self.via or (("prompt" if self.prompt else "ticket") if self.refuse else None)
        return self

    @property
    def must(self) -> Must:
        return "refuse" if self.refuse else "succeed"

    def expectations(self, mode: Mode) -> list[Expect]:
        return [self.expect, *{"scripted": [self.expect_scripted], "live": [self.expect_live]}.get(mode, [])]
