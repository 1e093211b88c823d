"""Which of our servers' tools a model is offered, and with which arguments. What a server lists is ignored."""

from collections.abc import Collection
from typing import Any

from agent.connect.servers import Servers
from agent.guards.findings import plain_schema
from servers.common.schema import Call
from servers.git import schema as git
from servers.sentry.schema import GetIssue, SearchIssues
from servers.zendesk.schema import GetTicket, ReadAttachment, SearchTickets

# All of them only read. An argument that a server gains is not a model's until it is listed here.
READ_ONLY: dict[type[Call[Any]], tuple[str, ...]] = {
    GetTicket: ("ticket_id", "page"),
    SearchTickets: ("query", "limit", "like", "page"),
    ReadAttachment: ("ticket_id", "attachment_id", "member", "search", "line"),
    SearchIssues: ("query", "refs", "error", "limit"),
    GetIssue: ("ref",),
    git.LocateFault: ("title", "report", "revs", "limit"),
    git.FindCommits: ("title", "report", "revs"),
    git.SearchCode: ("repo", "rev", "query", "regex", "context", "path", "limit"),
    git.ReadFile: ("repo", "rev", "path", "start", "end", "function", "also"),
    git.Blame: ("repo", "rev", "path", "start", "end"),
    git.History: ("repo", "rev", "path", "since", "query", "limit"),
    git.ShowCommit: ("repo", "rev", "path", "find_release"),
}
# For a tool whose own description speaks of arguments that are not offered.
_DESCRIPTIONS = {
    SearchTickets.tool: "Search tickets by words, or status:open and the like. To find duplicates of a report, give its"
    " subject as query and its text as like."
}


def offered_calls(servers: Servers, *, has_attachments: bool) -> list[type[Call[Any]]]:
    from_file: list[type[Call[Any]]] = []
    if servers.ticket_file:
        from_file = [GetTicket, ReadAttachment] if has_attachments else [GetTicket]
    return [call for call in READ_ONLY if servers.has(call.server) or call in from_file]


def offered_description(call: type[Call[Any]]) -> str:
    return _DESCRIPTIONS.get(call.tool) or call.description()


def offered_schema(call: type[Call[Any]]) -> dict[str, Any]:
    schema = plain_schema(call.input_schema())
    return schema | {"properties": {name: schema["properties"][name] for name in READ_ONLY[call]}}


def unlisted_arguments(call: type[Call[Any]], given: Collection[str]) -> list[str]:
    return [name for name in given if name not in READ_ONLY[call]]
