"""The tools of one run. All of them read; each call is budgeted, scoped and recorded, and a repeat is free."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from agent.connect.extras import PinnedTool, offered_name
from agent.connect.failure import CallFailed
from agent.connect.servers import Servers
from agent.guards import filters
from agent.guards.scope import Scope
from agent.guards.seen_evidence import SeenEvidence
from agent.model.budget import BudgetMeter
from agent.model.offered_tools import offered_calls, offered_description, offered_schema, unlisted_arguments
from agent.model.present import result_text
from agent.report.schema import Problem
from servers.common.schema import Call, Illustrated, Image, Result
from servers.common.text.strings import map_strings
from servers.git import schema as git
from servers.zendesk.schema import AttachmentDigest, GetTicket, ReadAttachment, SearchTickets, Ticket


@dataclass(frozen=True)
class ToolReply:
    text: str
    image: Image | None = None


@dataclass(frozen=True)
class ModelTool:
    name: str
    description: str
    schema: dict[str, Any]
    invoke: Callable[[dict[str, Any]], Awaitable[ToolReply]]  # raises pydantic's ValidationError


class Toolbox:
    def __init__(self, servers: Servers, seen: SeenEvidence, meter: BudgetMeter) -> None:
        self.problems: list[Problem] = []
        self.own_calls = 0  # made by code, and not charged to the model's budget
        self._servers = servers
        self._seen = seen
        self._meter = meter
        self._scope = Scope((), self.fetch)
        self._revs: list[str] = []
        self._opened = False
        self._fetched: dict[str, asyncio.Task[Any]] = {}
        self._answered: dict[str, asyncio.Task[ToolReply]] = {}

    async def open(self, named: Sequence[Ticket], revs: Sequence[str], request: str = "") -> list[ModelTool]:
        """`revs` is what the customer runs, each REV or REPO=REV."""
        self._revs = list(revs)
        self._scope = Scope(named, self.fetch, request)
        extras = await self._servers.extras.tools()
        self._opened = True
        ours = [
            ModelTool(
                f"{call.server}__{call.tool}",
                offered_description(call),
                offered_schema(call),
                partial(self._call_our_tool, call),
            )
            for call in offered_calls(self._servers, has_attachments=any(each.attachments for each in named))
        ]
        return ours + [self._extra_tool(tool) for tool in extras]

    @property
    def has_git(self) -> bool:
        return self._servers.has("git")

    async def fetch(self, call: Call[Any]) -> Any:
        """The server's answer, not yet filtered. Raises CallFailed."""
        key = call.tool + call.model_dump_json()
        if key not in self._fetched:
            self._fetched[key] = asyncio.create_task(self._servers.call(call))
        with self._recording_outages():
            return await self._fetched[key]

    async def look_up(self, call: Call[Any]) -> Any:
        """A call that code makes for itself, or None if it fails."""
        self.own_calls += 1
        try:
            return await self.fetch(call)
        except CallFailed:
            return None

    async def close(self) -> None:
        if self._opened:  # asked again, as a tool that changed during the run has joined the failures
            for failure in await self._servers.extras.failures():
                self._record_problem(failure)
        tasks = [*self._fetched.values(), *self._answered.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _call_our_tool(self, kind: type[Call[Any]], arguments: dict[str, Any]) -> ToolReply:
        given = {name: value for name, value in arguments.items() if value is not None}
        call = kind.model_validate(given)
        if unlisted := unlisted_arguments(kind, given):
            return ToolReply(f"Error: {', '.join(unlisted)} cannot be given here. Leave it out.")
        return await self._answer_once(call.tool + call.model_dump_json(), partial(self._answer, call))

    def _extra_tool(self, tool: PinnedTool) -> ModelTool:
        async def answer(arguments: dict[str, Any]) -> ToolReply:
            with self._recording_outages():
                text = filters.for_model(await tool.invoke(map_strings(arguments, filters.for_model)))
            self._seen.record(tool.server, tool.name.removeprefix(offered_name(tool.server, "")), text)
            return ToolReply(filters.compact({"result": text}))

        async def invoke(arguments: dict[str, Any]) -> ToolReply:
            return await self._answer_once(
                tool.name + filters.compact(sorted(arguments.items())), partial(answer, arguments)
            )

        return ModelTool(
            tool.name, filters.for_model(tool.description), map_strings(tool.input_schema, filters.for_model), invoke
        )

    async def _answer_once(self, key: str, answer: Callable[[], Awaitable[ToolReply]]) -> ToolReply:
        async def attempt() -> ToolReply:
            try:
                return await answer()
            except CallFailed as failure:
                return ToolReply(f"Error: {filters.for_model(str(failure))}")

        if key not in self._answered:
            if not self._meter.admit_call():
                return ToolReply("Error: no tool calls are left.")
            self._meter.tool_calls += 1
            self._answered[key] = asyncio.create_task(attempt())
        return await self._answered[key]

    async def _answer(self, call: Call[Any]) -> ToolReply:
        result = await self._scoped(call)
        self._seen.record(call.server, call.tool, result)
        if isinstance(call, ReadAttachment) and isinstance(result, AttachmentDigest):
            self._seen.digests.append((call.ticket_id, result))
        text = result_text(result, code=call.server == "git", name_repos=len(self._seen.revisions) != 1)
        return ToolReply(text, result.image if isinstance(result, Illustrated) else None)

    def _scoped(self, call: Call[Any]) -> Awaitable[Result]:
        match call:
            case GetTicket():
                return self._scope.get_ticket(call)
            case ReadAttachment():
                return self._scope.read_attachment(call)
            case SearchTickets():
                return self._scope.search_tickets(call)
        return self.fetch(self.at_customer_revision(call))

    def at_customer_revision(self, call: Call[Any]) -> Call[Any]:
        if isinstance(call, git.FaultCall):
            return call if call.revs or call.release else call.model_copy(update={"revs": self._revs})
        # "What came after 2.3?" is asked of HEAD, as the customer's revision may be 2.3 itself.
        if not isinstance(call, git.RepoCall) or call.rev or (isinstance(call, git.History) and call.since):
            return call
        revs = {repo: rev for repo, _, rev in (each.rpartition("=") for each in self._revs)}
        holders = [repo for repo, path in self._seen.files if path == getattr(call, "path", None)]
        known = holders or list(self._seen.revisions or filter(None, revs))
        repo = call.repo or (known[0] if len(known) == 1 else None)
        return call.model_copy(update={"repo": repo, "rev": revs.get(repo or "") or revs.get("")})

    @contextmanager
    def _recording_outages(self) -> Iterator[None]:
        try:
            yield
        except CallFailed as failure:
            if failure.kind == "unavailable":
                self._record_problem(failure)
            raise

    def _record_problem(self, failure: CallFailed) -> None:
        problem = Problem(server=failure.server, message=filters.from_model(str(failure)))
        if problem not in self.problems:
            self.problems.append(problem)
