import asyncio
import json
import socket

import pytest

from agent.connect.failure import CallFailed
from agent.connect.servers import connect
from servers.common.errors import ConfigError
from servers.common.settings import Settings
from servers.hosting.access import AccessPolicy
from servers.hosting.address import Address
from servers.hosting.http import listening
from servers.zendesk.schema import AddInternalNote, GetTicket

READ, WRITE = "reader-token-of-some-length", "writer:token-of-some-length"
TOKENS = {"TRIAGE_SERVER_TOKENS": f"ci:read:{READ}, bot:write:{WRITE}\n"}
NOTE = {"ticket_id": 1, "note": "Triaged."}


def agent_of(server, token, folder):
    entry = {"type": "streamable-http", "url": f"{server.url}/mcp", "headers": {"Authorization": f"Bearer {token}"}}
    (folder / ".mcp.json").write_text(json.dumps({"mcpServers": {"zendesk": entry}}))
    return connect(Settings(env={}), [folder / ".mcp.json"], roles=["zendesk"])


async def test_only_a_known_token_gets_in_and_every_call_is_audited(hosted):
    async with hosted(TOKENS) as server:
        responses = [await server.post(token) for token in (READ, None, READ[:-1], READ + "x")]
        assert (await server.http.get(f"{server.url}/healthz")).json()["status"] == "ok"
    assert [response.status_code for response in responses] == [200, 401, 401, 401]
    assert responses[1].headers["www-authenticate"].startswith("Bearer")
    assert "mcp-session-id" not in responses[0].headers
    assert server.audit("caller", "tool", "arguments", "outcome") == [
        ("ci", "get_ticket", {"ticket_id": 1}, "ok"),
        *[(None, "get_ticket", {"ticket_id": 1}, "unauthenticated")] * 3,
    ]
    assert READ[:-1] not in server.audit_file.read_text()


@pytest.mark.parametrize("allowed", [True, False])
@pytest.mark.parametrize("token", [READ, WRITE], ids=["read", "write"])
async def test_writing_needs_both_the_flag_and_the_scope(hosted, tmp_path, allowed, token):
    notes, may = [], allowed and token == WRITE
    async with hosted(TOKENS, notes if allowed else None) as server, agent_of(server, token, tmp_path) as agent:
        tools = (await server.post(token, method="tools/list")).json()["result"]["tools"]
        (outcome,) = await asyncio.gather(agent.call(AddInternalNote(**NOTE)), return_exceptions=True)
    assert ("add_internal_note" in [tool["name"] for tool in tools]) == may
    assert notes == (["Triaged."] if may else [])
    assert server.audit("outcome") == [("ok" if may else "denied",)]
    if not may:
        assert outcome.kind == "denied"
        assert ("write scope" if allowed else "--allow-writes") in str(outcome)


async def test_the_scope_holds_for_older_clients_too(hosted):
    async with hosted(TOKENS, notes := []) as server:
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        message["params"] = {"name": "add_internal_note", "arguments": NOTE}
        response = await server.http.post(
            f"{server.url}/mcp", json=message, headers={"authorization": f"bearer {READ}"}
        )
    assert "may only read" in response.text
    assert server.audit("caller", "outcome") == [("ci", "denied")]
    assert notes == []


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "triage.example.com"}, 200),
        ({"host": "TRIAGE.example.com:443", "origin": "https://triage.example.com"}, 200),
        ({"host": "localhost:9000", "origin": "http://localhost:9000"}, 200),
        ({"host": "other.example"}, 421),
        ({"host": "triage.example.com.other.example"}, 421),
        ({"origin": "https://other.example"}, 403),
        ({"origin": "null"}, 403),
    ],
)
async def test_host_and_origin_are_checked(hosted, headers, status):
    async with hosted(TOKENS, public_url="https://triage.example.com/", by_role=True) as server:
        assert (await server.post(READ, path="/zendesk/mcp", headers=headers)).status_code == status
    assert server.audit("outcome") == [("ok" if status == 200 else "forbidden",)]


def test_listening_on_every_interface_does_not_allow_every_host():
    security = Address("0.0.0.0", 8000).security()
    assert security.enable_dns_rebinding_protection
    assert {host.removesuffix(":*") for host in security.allowed_hosts} == {"127.0.0.1", "localhost", "[::1]"}


async def test_each_caller_has_a_rate_limit_that_says_how_long_to_wait(hosted):
    async with hosted(TOKENS | {"TRIAGE_RATE_LIMIT": "2/minute"}) as server:
        responses = [await server.post(token) for token in (READ, READ, READ, WRITE)]
    assert [response.status_code for response in responses] == [200, 200, 429, 200]
    assert 30 < int(responses[2].headers["retry-after"]) <= 60
    assert server.audit("caller", "tool", "outcome")[2] == ("ci", "get_ticket", "rate_limited")


async def test_the_agent_loses_no_call_to_the_rate_limit(hosted, tmp_path):
    async with hosted(TOKENS | {"TRIAGE_RATE_LIMIT": "20/second"}) as server, agent_of(server, READ, tmp_path) as agent:
        tickets = await asyncio.gather(*(agent.call(GetTicket(ticket_id=number)) for number in range(30)))
    assert [ticket.id for ticket in tickets] == list(range(30))


async def test_the_agent_names_a_wrong_path(hosted, tmp_path, monkeypatch):
    monkeypatch.setattr("agent.connect.retries.backoff", lambda _: 0)
    async with hosted(TOKENS, by_role=True) as server, agent_of(server, READ, tmp_path) as agent:
        with pytest.raises(CallFailed, match=r"HTTP 404 Not Found.*Check its url"):
            await agent.call(GetTicket(ticket_id=1))


async def test_oversized_and_malformed_requests_are_refused_and_audited(hosted):
    async def chunks():
        for _ in range(17):
            yield b" " * 65536

    headers = {"authorization": f"Bearer {READ}", "content-type": "application/json"}
    async with hosted(TOKENS) as server:
        bodies = (b" " * 1_100_000, chunks(), b"{", b'{"a": "\\ud800"}')
        responses = [await server.http.post(f"{server.url}/mcp", content=body, headers=headers) for body in bodies]
        await server.post(READ, arguments=["not", "an", "object"])
        await server.post(READ, headers={"mcp-name": "another_tool"})
    assert [response.status_code for response in responses] == [413, 413, 400, 400]
    assert server.audit("caller", "outcome") == [("ci", "too_large")] * 2 + [("ci", "malformed")] * 4


@pytest.mark.parametrize(("token", "status", "outcome"), [(READ, 408, "malformed"), ("wrong", 401, "unauthenticated")])
async def test_a_body_that_never_ends_is_refused_and_audited(hosted, monkeypatch, token, status, outcome):
    monkeypatch.setattr("servers.hosting.request_audit.BODY_SECONDS", 0)
    async with hosted(TOKENS) as server:
        reader, writer = await asyncio.open_connection("127.0.0.1", int(server.url.rpartition(":")[2]))
        head = f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\nContent-Length: 9\r\n\r\n"
        writer.write(head.encode() + b"{")
        status_line = await reader.readline()
        writer.close()
        await writer.wait_closed()
    assert int(status_line.split()[1]) == status
    assert server.audit("outcome") == [(outcome,)]


async def test_the_audit_holds_no_name_from_free_text(hosted):
    async with hosted(TOKENS) as server:
        await server.post(READ, "search_tickets", {"query": "dana whitfield", "limit": 3})
        await server.post(READ, "add_internal_note", {"ticket_id": 1, "note": "Ask Dana"})
        await server.post(READ, "read_file", {"path": "/home/dana/a.py", "revs": ["v1"], "other": ["Dana"]})
    assert server.audit("arguments") == [
        ({"query": "[14 characters]", "limit": 3},),
        ({"ticket_id": 1, "note": "[8 characters]"},),
        ({"path": "/home/[user]/a.py", "revs": ["v1"], "other": ["[4 characters]"]},),
    ]


async def test_the_audit_redacts_and_shortens_arguments(hosted):
    async with hosted(TOKENS) as server:
        await server.post(READ, "search_tickets", {"query": "ana.lopez@customer.example\nline", "like": "word " * 999})
        await server.post(READ, "search_tickets", {"password": "hunter2"})
    (arguments, seconds), (stray, _) = server.audit("arguments", "seconds")
    assert stray == {"password": "[hidden]"}
    assert "ana.lopez" not in arguments["query"]
    assert arguments["like"] == "[4995 characters]"
    assert seconds > 0


@pytest.mark.parametrize(
    ("env", "said"),
    [
        ({}, "needs authentication"),
        ({"TRIAGE_SERVER_TOKENS": ""}, "is empty"),
        ({"TRIAGE_SERVER_TOKENS": ","}, "names no token"),
        ({"TRIAGE_SERVER_TOKENS": "hunter2"}, "Entry 1 .* malformed"),
        ({"TRIAGE_SERVER_TOKENS": "ci:read:hunter2,bot:write:"}, "Entry 2 .* lacks its token"),
        ({"TRIAGE_SERVER_TOKENS": "ci:admin:hunter2"}, "Entry 1 .* malformed"),
        ({"TRIAGE_SERVER_TOKENS": "ci:read:hunter2,bot:write:hunter2"}, "repeats a token"),
        ({"TRIAGE_OAUTH_ISSUER": "http://login.example.com"}, "not an https URL"),
        (TOKENS | {"TRIAGE_RATE_LIMIT": "fast"}, "not a rate"),
    ],
)
def test_it_does_not_start_on_wrong_access_settings(env, said):
    with pytest.raises(ConfigError, match=said) as raised:
        AccessPolicy(Settings(env=env))
    assert "hunter2" not in str(raised.value)


async def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(ConfigError, match="Change --host or --port"):
        async with listening({}, Settings(env=TOKENS), Address(*taken.getsockname())):
            pass
