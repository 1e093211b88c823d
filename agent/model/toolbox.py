"""The tools of one run. All of them read; each call is budgeted, scoped, answered once and recorded."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from agent.connect.extras import PinnedTool
from agent.connect.failure import CallFailed
from agent.connect.servers import Servers
from agent.guards import gate
from agent.guards.scope import Scope
from agent.guards.seen_evidence import Ledger
from agent.model import budget
from agent.model.present import presented
from agent.report.schema import Problem
from servers.common.schema import Call, Illustrated, Image, Result
from servers.common.text.strings import map_strings
from servers.git import schema as git
from servers.sentry.schema import GetIssue, SearchIssues
from servers.zendesk.schema import AttachmentDigest, GetTicket, ReadAttachment, SearchTickets, Ticket

READ_ONLY: tuple[type[Call[Any]], ...] = (
    *(GetTicket, SearchTickets, ReadAttachment, SearchIssues, GetIssue),
    *(git.LocateFault, git.FindCommits, git.SearchCode, git.ReadFile, git.Blame, git.History, git.ShowCommit),
)


@dataclass(frozen=True)
class Reply:
    text: str
    image: Image | None = None


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: dict[str, Any]
    invoke: Callable[[dict[str, Any]], Awaitable[Reply]]  # raises pydantic's ValidationError


def offered_calls(servers: Servers) -> list[type[Call[Any]]]:
    """Our own list and our own descriptions, whatever a server says that it has."""
    from_file = (GetTicket, ReadAttachment) if servers.ticket_file else ()
    return [call for call in READ_ONLY if servers.has(call.server) or call in from_file]


class Toolbox:
    def __init__(self, servers: Servers, ledger: Ledger, meter: budget.Meter) -> None:
        self.problems: list[Problem] = []
        self.own_calls = 0  # made by code, and not charged to the model's budget
        self._servers = servers
        self._ledger = ledger
        self._meter = meter
        self._scope = Scope((), self.fetch)
        self._revs: list[str] = []
        self._opened = False
        self._fetched: dict[str, asyncio.Task[Any]] = {}
        self._answered: dict[str, asyncio.Task[Reply]] = {}

    async def open(self, named: Sequence[Ticket], revs: Sequence[str], request: str = "") -> list[Tool]:
        """`revs` is what the customer runs, each REV or REPO=REV."""
        self._revs = list(revs)
        self._scope = Scope(named, self.fetch, request)
        extras = await self._servers.extras.tools()
        self._opened = True
        ours = [
            Tool(f"{call.server}__{call.tool}", call.description(), call.input_schema(), partial(self._ours, call))
            for call in offered_calls(self._servers)
        ]
        return ours + [self._extra(tool) for tool in extras]

    async def fetch(self, call: Call[Any]) -> Any:
        """The server's answer, before any gate. Raises CallFailed."""
        key = call.tool + call.model_dump_json()
        if key not in self._fetched:
            self._fetched[key] = asyncio.create_task(self._servers.call(call))
        try:
            return await self._fetched[key]
        except CallFailed as failure:
            if failure.kind == "unavailable":
                self._note(failure)
            raise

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
                self._note(failure)
        tasks = [*self._fetched.values(), *self._answered.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _ours(self, kind: type[Call[Any]], arguments: dict[str, Any]) -> Reply:
        call = kind.model_validate({name: value for name, value in arguments.items() if value is not None})
        return await self._once(call.tool + call.model_dump_json(), partial(self._answer, call))

    def _extra(self, tool: PinnedTool) -> Tool:
        async def answer(arguments: dict[str, Any]) -> Reply:
            try:
                text = gate.outbound(await tool.invoke(map_strings(arguments, gate.outbound)))
            except CallFailed as failure:
                if failure.kind == "unavailable":
                    self._note(failure)
                raise
            self._ledger.record(tool.server, tool.name.removeprefix(f"{tool.server}__"), text)
            return Reply(gate.compact({"result": text}))

        async def invoke(arguments: dict[str, Any]) -> Reply:
            return await self._once(tool.name + gate.compact(sorted(arguments.items())), partial(answer, arguments))

        return Tool(tool.name, gate.outbound(tool.description), map_strings(tool.input_schema, gate.outbound), invoke)

    async def _once(self, key: str, answer: Callable[[], Awaitable[Reply]]) -> Reply:
        async def attempt() -> Reply:
            try:
                return await answer()
            except CallFailed as failure:
                return Reply(f"Error: {gate.outbound(str(failure))}")

        if key not in self._answered:
            if not budget.admit_call(self._meter):
                return Reply("Error: no tool calls are left.")
            self._meter.tool_calls += 1
            self._answered[key] = asyncio.create_task(attempt())
        return await self._answered[key]

    async def _answer(self, call: Call[Any]) -> Reply:
        result = await self._scoped(call)
        self._ledger.record(call.server, call.tool, result)
        if isinstance(call, ReadAttachment) and isinstance(result, AttachmentDigest):
            self._ledger.digests.append((call.ticket_id, result))
        text = gate.compact(presented(result, code=call.server == "git"))
        return Reply(text, result.image if isinstance(result, Illustrated) else None)

    def _scoped(self, call: Call[Any]) -> Awaitable[Result]:
        match call:
            case GetTicket():
                return self._scope.get_ticket(call)
            case ReadAttachment():
                return self._scope.read_attachment(call)
            case SearchTickets():
                return self._scope.search_tickets(call)
        return self.fetch(self._at_customer_revision(call))

    def _at_customer_revision(self, call: Call[Any]) -> Call[Any]:
        if isinstance(call, git.FaultCall):
            return call if call.revs or call.release else call.model_copy(update={"revs": self._revs})
        # "What came after 2.3?" is asked of HEAD, as the customer's revision may be 2.3 itself.
        if not isinstance(call, git.RepoCall) or call.rev or (isinstance(call, git.History) and call.since):
            return call
        revs = {repo: rev for repo, _, rev in (each.rpartition("=") for each in self._revs)}
        holders = [repo for repo, path in self._ledger.files if path == getattr(call, "path", None)]
        known = holders or list(self._ledger.revisions or filter(None, revs))
        repo = call.repo or (known[0] if len(known) == 1 else None)
        return call.model_copy(update={"repo": repo, "rev": revs.get(repo or "") or revs.get("")})

    def _note(self, failure: CallFailed) -> None:
        problem = Problem(server=failure.server, message=gate.inbound(str(failure)))
        if problem not in self.problems:
            self.problems.append(problem)
