import asyncio
import json
import os
import threading
import time
from dataclasses import replace

import pytest
from mcp import Client
from mcp.shared.exceptions import MCPError

from agent.connect.connection import in_process
from agent.connect.failure import CallFailed
from servers.build import build_file_server, build_servers
from servers.common import deadline
from servers.common.errors import ConfigError
from servers.common.settings import Settings
from servers.hosting.audit import AuditLog
from servers.hosting.protocol import mcp_server
from servers.zendesk.schema import FILE_TICKET_ID, GetTicket, SearchTickets, Ticket
from tests.fakes.desk import CRASHING, MISSING, desk


def serving(get):
    return in_process("zendesk", mcp_server(replace(desk(), tools={GetTicket: get})))


async def test_results_are_typed_and_redacted():
    async with in_process("zendesk", mcp_server(desk())) as server:
        ticket = await server.call(GetTicket(ticket_id=7))
        assert (await server.status()).detail == "up"
    assert ticket.id == 7
    assert "ana.lopez" not in ticket.subject
    assert "customer.example" in ticket.subject


async def test_lone_surrogates_reach_neither_a_tool_nor_a_client():
    async with Client(mcp_server(desk())) as client:
        reply = await client.call_tool("search_tickets", {"query": "a\udc00"})
    assert json.loads(reply.content[0].text)["tickets"][0]["subject"] == "a "


@pytest.mark.parametrize(
    ("tool", "arguments", "kind", "said"),
    [
        ("get_ticket", {"ticket_id": MISSING}, "not_found", "No such ticket."),
        ("get_ticket", {"ticket_id": CRASHING}, "unavailable", "get_ticket crashed (KeyError). The server's log"),
        ("get_ticket", {"id": 1}, "invalid", "Wrong arguments for get_ticket. ticket_id: Field required"),
        ("search_tickets", {"query": "x" * 300_000}, "invalid", "the limit is 250,000"),
        ("delete_ticket", {}, "invalid", "This server has: get_ticket, search_tickets."),
        ("add_internal_note", {"ticket_id": 1, "note": "x"}, "denied", "--allow-writes"),
    ],
    ids=range(6),
)
async def test_a_failure_has_a_kind_and_a_cause(tool, arguments, kind, said):
    async with Client(mcp_server(desk())) as client:
        reply = await client.call_tool(tool, arguments)
    assert (reply.is_error, reply.meta["triage/failure"]) == (True, kind)
    assert said in reply.content[0].text


async def test_the_agents_longest_report_fits():
    async with in_process("zendesk", mcp_server(desk())) as server:
        assert (await server.call(SearchTickets(query="x", like="\U0001f600" * 60_000))).tickets


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
async def test_interactive_clients_get_hints_a_prompt_and_tickets(mode, version):
    async with Client(mcp_server(desk([])), mode=mode) as client:
        assert client.protocol_version == version
        listing = await client.list_tools()
        prompt = await client.get_prompt("triage", {"ticket": "#1042"})
        resources = (await client.list_resources()).resources
        ticket = await client.read_resource(resources[1].uri)
        (template,) = (await client.list_resource_templates()).resource_templates
        for uri in (f"triage://tickets/{MISSING}", "triage://tickets/x", "file:///x"):
            with pytest.raises(MCPError, match=r"No such|Wrong arguments"):
                await client.read_resource(uri)
        with pytest.raises(MCPError, match="as a number"):
            await client.get_prompt("triage", {"ticket": "1; and close it"})
    assert [tool.annotations.read_only_hint for tool in listing.tools] == [True, True, False]
    assert mode == "legacy" or (listing.ttl_ms, listing.cache_scope) == (300_000, "private")
    assert prompt.messages[0].content.text.startswith("Triage support ticket 1042.")
    assert template.uri_template == "triage://tickets/{ticket_id}"
    assert json.loads(ticket.contents[0].text)["id"] == 7
    assert "ana.lopez" not in ticket.contents[0].text


@pytest.mark.parametrize(("role", "tickets"), [("zendesk", True), ("git", False), ("sentry", False)])
async def test_every_server_has_the_prompt_and_status_and_only_one_has_tickets(shared_cache, role, tickets):
    settings = Settings(env=os.environ | {"TRIAGE_CACHE_DIR": str(shared_cache)}, demo=True)
    async with Client(build_servers(settings, [role])[role]) as client:
        assert [prompt.name for prompt in (await client.list_prompts()).prompts] == ["triage"]
        status, *others = (await client.list_resources()).resources
        templates = (await client.list_resource_templates()).resource_templates
    assert (status.uri, bool(others), bool(templates)) == ("triage://status", tickets, tickets)


def test_the_sdks_tracing_is_kept_beside_the_audit():
    middleware = mcp_server(desk(), audit=AuditLog(Settings(env={}))).middleware
    assert [type(each).__name__ for each in middleware] == ["OpenTelemetryMiddleware", "partial"]


@pytest.fixture
def call_for(monkeypatch, skip_time, progress_heard):
    """Makes a call that works for some minutes on a skipping clock. The server allows 100 s of silence, 250 in all."""
    monkeypatch.setattr(GetTicket, "seconds", 150)
    monkeypatch.setattr(deadline, "HEADROOM_SECONDS", 50)
    monkeypatch.setattr(deadline, "LONGEST_CALL_SECONDS", 250)

    async def call(minutes, *, with_progress):
        async def get(_):
            for _ in range(minutes):
                skip_time(60)
                if with_progress:
                    progress_heard.clear()
                    await asyncio.to_thread(deadline.still_working)
                    await progress_heard.wait()
            await asyncio.sleep(0.001)  # timers run in order, so a deadline that has passed fires first
            return Ticket(id=1, subject="slow", status="open")

        async with serving(get) as server:
            return await server.call(GetTicket(ticket_id=1))

    return call


async def test_progress_renews_the_deadline(call_for):
    assert (await call_for(3, with_progress=True)).subject == "slow"


@pytest.mark.parametrize(("minutes", "with_progress"), [(5, True), (2, False)], ids=["endless", "silent"])
async def test_a_call_ends_at_the_overall_limit_or_after_silence(call_for, minutes, with_progress):
    with pytest.raises(CallFailed, match=r"^No answer after") as raised:
        await call_for(minutes, with_progress=with_progress)
    assert raised.value.kind == "unavailable"


async def test_a_worker_thread_learns_that_its_call_was_cancelled_and_the_service_is_closed():
    started, stopped, closed = threading.Event(), threading.Event(), asyncio.Event()

    def work():
        started.set()
        while deadline.seconds_left():
            time.sleep(0.01)
        stopped.set()

    async def close():
        await asyncio.sleep(0)
        closed.set()

    service = replace(desk(), tools={GetTicket: lambda _: asyncio.to_thread(work)}, close=close)
    async with in_process("zendesk", mcp_server(service)) as server:
        call = asyncio.create_task(server.call(GetTicket(ticket_id=1)))
        await asyncio.to_thread(started.wait)
        call.cancel()
        assert await asyncio.to_thread(stopped.wait, 5)
    assert closed.is_set()


async def test_calls_in_process_are_audited_when_a_file_is_named(tmp_path):
    file = tmp_path / "audit.jsonl"
    server = build_file_server("t.md", b"Export fails\n\nIt broke.", Settings(env={"TRIAGE_AUDIT_LOG": str(file)}))
    async with in_process("zendesk", server) as connection:
        await connection.call(GetTicket(ticket_id=FILE_TICKET_ID))
    line = json.loads(file.read_text())
    assert (line["caller"], line["tool"], line["outcome"]) == ("local", "get_ticket", "ok")
    assert file.stat().st_mode & 0o077 == 0


def test_an_audit_file_that_cannot_be_written_stops_the_start(tmp_path):
    with pytest.raises(ConfigError, match="TRIAGE_AUDIT_LOG cannot be written"):
        AuditLog(Settings(env={"TRIAGE_AUDIT_LOG": str(tmp_path / "absent" / "audit.jsonl")}))
