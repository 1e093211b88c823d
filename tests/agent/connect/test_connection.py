"""Faults, from real processes and sockets. None may hang, and none may be silent."""

import asyncio
import json
import math
import signal
import subprocess
import sys

import pytest

from agent.connect.failure import CallFailed
from agent.connect.retries import RequestAttempts
from servers.zendesk.schema import GetTicket, SearchTickets

GET = GetTicket(ticket_id=1)
TOKEN = "plain-words-as-a-token"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
TRANSPORTS = ["stdio", "http", "sse"]


def entry(peer, transport, **fields):
    return peer.stdio(**fields) if transport == "stdio" else peer.http(transport, **fields)


async def failure_of(servers, call=GET):
    with pytest.raises(CallFailed) as raised:
        await servers.call(call)
    assert raised.value.server == "zendesk"
    assert "\n" not in str(raised.value)
    return raised.value


async def until(condition):
    async with asyncio.timeout(50):  # reached only if the test has failed
        while not condition():
            await asyncio.sleep(0.01)


@pytest.fixture
def requests(monkeypatch):
    """The attempts of each request that is sent, so that a test can choose when its deadline passes."""
    sent = []

    def recorded(*args, **kwargs):
        sent.append(RequestAttempts(*args, **kwargs))
        return sent[-1]

    monkeypatch.setattr("agent.connect.connection.RequestAttempts", recorded)
    return sent


async def pass_deadlines(requests, calls):
    """The calls must then end within a few turns of the event loop, which leaves no time to wait for a server."""
    for request in requests:
        request.deadline.reschedule(0)
    for _ in range(20):
        await asyncio.sleep(0)
    assert calls.done()
    return calls.result()


@pytest.mark.parametrize("transport", TRANSPORTS)
async def test_a_call_crosses_each_transport_even_with_a_lone_surrogate(peer, connected, transport):
    peer.script("ok", "{}", start="chat")
    async with connected(zendesk=entry(peer, transport)) as servers:
        assert (await servers.call(GET)).subject == "Export fails"
        await servers.call(SearchTickets(query="caf\xe9 \ud83d"))
    assert [call["arguments"] for call in peer.records("calls")] == [{"ticket_id": 1}, {"query": "caf\xe9 "}]


async def test_a_child_killed_mid_call_is_restarted(peer, connected):
    peer.script("die", "ok")
    async with connected(zendesk=peer.stdio()) as servers:
        tickets = await asyncio.gather(*(servers.call(GET) for _ in range(5)))
    assert [ticket.id for ticket in tickets] == [1] * 5
    assert len(peer.records("starts")) == 2


@pytest.mark.parametrize("script", [{"steps": ["die"]}, {"start": "die"}])
async def test_a_child_that_keeps_crashing_shows_its_last_lines_without_its_secrets(peer, connected, script):
    peer.script(**script)
    async with connected({"T": TOKEN}, zendesk=peer.stdio(env={"API_TOKEN": "${T}"})) as servers:
        message = str(await failure_of(servers))
    assert "after 3 tries" in message
    assert message.endswith("Traceback (most recent call last): | KeyError: 'boom' with [hidden]")


async def test_a_child_gets_only_its_own_environment(peer, connected, monkeypatch):
    monkeypatch.setenv("OTHER_SECRET", "x")
    async with connected({"OTHER_SECRET": "x"}, zendesk=peer.stdio(env={"MINE": "1"})) as servers:
        await servers.call(GET)
    env = peer.records("starts")[0]["env"]
    assert env["MINE"] == "1"
    assert "OTHER_SECRET" not in env


async def test_a_missing_command_fails_its_calls_at_once(connected, tmp_path):
    async with connected(zendesk={"command": str(tmp_path / "absent")}) as servers:
        assert "after 1 try (cannot be started: No such file" in str(await failure_of(servers))


@pytest.mark.parametrize("transport", TRANSPORTS)
async def test_a_hung_server_fails_by_the_deadline_and_is_replaced(peer, connected, transport, monkeypatch, requests):
    monkeypatch.setattr("mcp.client.stdio.PROCESS_TERMINATION_TIMEOUT", 0.05)
    peer.script("{}", "hang", "ok")
    async with connected(zendesk=entry(peer, transport)) as servers:
        await servers.call(SearchTickets(query="connect first"))
        call = asyncio.create_task(failure_of(servers, SearchTickets(query="x")))
        await until(lambda: len(peer.records("calls")) == 2)
        failure = await pass_deadlines(requests[1:], call)
        assert "no answer in" in str(failure)
        assert (await servers.call(GET)).id == 1


async def test_a_child_that_stops_reading_cannot_hold_calls_past_their_deadline(peer, connected, monkeypatch, requests):
    monkeypatch.setattr("mcp.client.stdio.PROCESS_TERMINATION_TIMEOUT", 0.05)
    peer.script("ok", "hang")
    more_than_a_pipe_holds = SearchTickets(query="x", like="word " * 40_000)
    async with connected(zendesk=peer.stdio()) as servers:
        await servers.call(GET)
        calls = asyncio.gather(*(failure_of(servers, more_than_a_pipe_holds) for _ in range(4)))
        await until(lambda: len(peer.records("calls")) == 2)
        failures = await pass_deadlines(requests[1:], calls)
    assert all("no answer in" in str(failure) for failure in failures)


async def test_a_batch_does_not_wait_for_a_hung_server_again_and_again(peer, connected, monkeypatch):
    monkeypatch.setattr("mcp.client.stdio.PROCESS_TERMINATION_TIMEOUT", 0.05)
    monkeypatch.setattr("agent.connect.breaker.PAUSE_FACTOR", 1e6)
    peer.script(start="hang")
    async with connected(zendesk=peer.stdio(timeout=600)) as servers:
        messages = [str(await failure_of(servers)) for _ in range(50)]
    assert [message.startswith("Not tried") for message in messages] == [False] * 2 + [True] * 48
    assert all("no answer in" in message for message in messages)


async def test_a_dead_server_soon_costs_one_try_a_call_and_is_used_again_once_back(peer, connected, monkeypatch):
    monkeypatch.setattr("agent.connect.breaker.QUICK_FAILURE_SECONDS", math.inf)
    zendesk = peer.http()
    peer.stop()
    async with connected(zendesk=zendesk) as servers:
        messages = [str(await failure_of(servers)) for _ in range(3)]
        peer.start()
        assert (await servers.call(GET)).id == 1
    assert all("after 5 tries (could not connect)" in message for message in messages[:2])
    assert "after 1 try" in messages[2]


@pytest.mark.parametrize("transport", ["http", "sse"])
async def test_a_restarted_http_server_is_reconnected_to(peer, connected, transport):
    async with connected(zendesk=peer.http(transport)) as servers:
        await servers.call(GET)
        peer.stop()
        peer.start()
        assert (await servers.call(GET)).id == 1


async def test_an_http_server_killed_mid_call_answers_once_it_is_back(peer, connected, monkeypatch):
    def restart_during_backoff(_):
        peer.stop()
        peer.start()
        return 0

    monkeypatch.setattr("agent.connect.retries.backoff", restart_during_backoff)
    peer.script("die", "ok")
    async with connected(zendesk=peer.http()) as servers:
        assert (await servers.call(GET)).id == 1


@pytest.mark.parametrize("transport", TRANSPORTS)
async def test_a_garbled_reply_is_asked_for_again(peer, connected, transport, monkeypatch):
    monkeypatch.setattr("agent.connect.connection.GARBLED_SECONDS", 0.05)
    peer.script("garbage", "ok")
    async with connected(zendesk=entry(peer, transport)) as servers:
        assert (await servers.call(GET)).id == 1


async def test_endless_garbage_from_a_child_is_named(peer, connected, requests):
    peer.script("garbage")
    async with connected(zendesk=peer.stdio()) as servers:
        call = asyncio.create_task(failure_of(servers))
        await until(lambda: requests and requests[0].session.garbled)
        assert "output that is not MCP" in str(await pass_deadlines(requests, call))


async def test_endless_garbage_over_http_is_named(peer, connected):
    peer.script("garbage")
    async with connected(zendesk=peer.http()) as servers:
        assert "a malformed reply" in str(await failure_of(servers))


@pytest.mark.parametrize("reply", ["prose", '{"id": "x"}', "[]", {"content": []}, {"content": 7}, "\ud800"])
async def test_a_reply_of_the_wrong_shape_fails_the_call(peer, connected, reply):
    peer.script(reply)
    async with connected(zendesk=peer.stdio()) as servers:
        failure = await failure_of(servers)
    assert failure.kind == "unavailable"
    assert "malformed" in str(failure)


async def test_a_servers_error_is_redacted_and_not_retried(peer, connected):
    text = f"Bad token {TOKEN}\nfor ana.lopez@customer.example\x1b[31m"
    peer.script({"content": [{"type": "text", "text": text}], "isError": True, "_meta": {"triage/failure": ["odd"]}})
    async with connected(zendesk=peer.http(headers=BEARER)) as servers:
        failure = await failure_of(servers)
    assert "(Bad token [hidden] for " in str(failure)
    assert "rename its entry" in str(failure)
    assert "ana.lopez" not in str(failure)
    assert "\x1b" not in str(failure)
    assert (failure.kind, len(peer.records("calls"))) == ("unavailable", 1)


@pytest.mark.parametrize("transport", ["http", "sse"])
@pytest.mark.parametrize(
    ("status", "kind", "tries"),
    [(401, "denied", 1), (403, "denied", 1), (429, "unavailable", 5), (503, "unavailable", 5)],
)
async def test_each_status_is_named_and_only_the_transient_are_retried(peer, connected, transport, status, kind, tries):
    peer.script(status)
    async with connected(zendesk=peer.http(transport, headers=BEARER)) as servers:
        failure = await failure_of(servers)
    assert f"HTTP {status}" in str(failure)
    assert TOKEN not in str(failure)
    assert (failure.kind, len(peer.records("calls"))) == (kind, tries)


async def test_a_wrong_token_is_named_at_the_handshake(peer, connected):
    peer.script(token="another")
    async with connected(zendesk=peer.http(headers=BEARER)) as servers:
        assert "after 1 try (HTTP 401 Unauthorized)" in str(await failure_of(servers))


async def test_a_brief_404_400_or_502_is_retried(peer, connected):
    peer.script(404, 400, 502, "ok")
    async with connected(zendesk=peer.http()) as servers:
        assert (await servers.call(GET)).id == 1


@pytest.mark.parametrize(
    ("body", "said", "tries"),
    [
        ({"jsonrpc": "2.0", "id": None, "error": {"code": -32602, "message": "No such tool"}}, "No such tool", 1),
        ({"error": "A proxy's own JSON"}, "HTTP 400", 5),
    ],
)
async def test_a_400_is_final_only_if_it_holds_an_mcp_error(peer, connected, body, said, tries):
    peer.script([400, body])
    async with connected(zendesk=peer.http()) as servers:
        assert said in str(await failure_of(servers))
    assert len(peer.records("calls")) == tries


async def test_a_rate_limited_call_waits_as_told_unless_that_passes_the_deadline(peer, connected):
    peer.script([429, "0.4"], "ok", [429, "90"])
    async with connected(zendesk=peer.http()) as servers:
        await servers.call(GET)
        assert "a wait of 90 s" in str(await failure_of(servers))
    first, second, _ = peer.records("calls")
    assert second["at"] - first["at"] >= 0.4


async def test_a_headers_helper_is_run_again_when_its_token_expires(peer, connected, tmp_path):
    printed = tmp_path / "headers.json"
    zendesk = peer.http(headers={"authorization": "Bearer static", "X-Team": "a"}, headersHelper=f"cat {printed}")
    printed.write_text(json.dumps({"Authorization": "Bearer first"}))
    peer.script(token="first")
    async with connected(zendesk=zendesk) as servers:
        await servers.call(GET)
        printed.write_text(json.dumps({"Authorization": "Bearer second"}))
        peer.script(token="second")
        await servers.call(GET)
    assert [call["headers"]["x-team"] for call in peer.records("calls")] == ["a", "a"]


@pytest.mark.parametrize(
    ("command", "said"), [("exit 3", "status 3"), (f"echo {TOKEN}", "did not print"), ("sleep 30", "did not finish")]
)
async def test_a_failing_headers_helper_is_named(peer, connected, command, said, monkeypatch):
    monkeypatch.setattr("agent.connect.transports.HELPER_SECONDS", 0.2 if "sleep" in command else 10)
    async with connected(zendesk=peer.http(headersHelper=command)) as servers:
        message = str(await failure_of(servers))
    assert said in message
    assert TOKEN not in message


async def test_a_source_that_a_server_has_lost_is_paused_tool_by_tool(peer, connected, monkeypatch):
    monkeypatch.setattr("agent.connect.breaker.QUICK_FAILURE_SECONDS", 0)
    monkeypatch.setattr("agent.connect.breaker.PAUSE_FACTOR", 1e6)
    down = {"content": [{"type": "text", "text": "Zendesk failed after 5 tries."}], "isError": True}
    down["_meta"] = {"triage/failure": "unavailable"}
    peer.script(down, down, down, "ok")
    async with connected(zendesk=peer.stdio()) as servers:
        for _ in range(10):
            assert "Zendesk failed" in str(await failure_of(servers, SearchTickets(query="x")))
        assert (await servers.call(GET)).id == 1
    assert len(peer.records("calls")) == 4


def test_a_connection_left_open_ends_with_its_event_loop(peer, connected):
    opened = connected(zendesk=peer.stdio())

    async def forgetful():
        servers = await opened.__aenter__()
        return await servers.call(GET)

    assert asyncio.run(forgetful()).id == 1
    assert peer.running_pids() == []


@pytest.mark.parametrize("presses", [1, 2])
async def test_ctrl_c_leaves_no_child(peer, config, presses):
    peer.script("outlive_stdin")
    command = [sys.executable, "-m", "agent", "triage", "1", "--mcp-config", config(zendesk=peer.stdio())]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as agent:
        await until(lambda: peer.records("calls") or agent.poll() is not None)
        agent.send_signal(signal.SIGINT)
        if presses == 2:
            await until(lambda: peer.records("stdin_closed"))  # the agent is now in the middle of stopping it
            agent.send_signal(signal.SIGINT)
        assert "Traceback" not in agent.communicate(timeout=20)[1]
    assert agent.returncode == 128 + signal.SIGINT
    assert len(peer.records("starts")) == 1
    assert peer.running_pids() == []
