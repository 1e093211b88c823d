import asyncio
import time

import pytest

from agent.connect.connection import in_process
from agent.connect.failure import CallFailed
from servers.hosting import deadline
from servers.hosting.protocol import mcp_server
from servers.hosting.service import Service
from servers.schema import Status
from servers.zendesk.schema import GetTicket, Ticket


def serving(handler):
    async def status():
        return Status(detail="up")

    service = Service(role="zendesk", instructions="", tools={GetTicket: handler}, status=status)
    return in_process("zendesk", mcp_server(service))


async def test_results_are_typed_and_redacted():
    async def get(call):
        return Ticket(id=call.ticket_id, subject="from ana.lopez@customer.example", status="open")

    async with serving(get) as server:
        ticket = await server.call(GetTicket(ticket_id=7))
        assert (await server.status()).detail == "up"
    assert ticket.id == 7
    assert "ana.lopez" not in ticket.subject
    assert "customer.example" in ticket.subject


async def test_progress_renews_the_deadline_and_silence_does_not(monkeypatch):
    monkeypatch.setattr(GetTicket, "seconds", 2.0)
    monkeypatch.setattr(deadline, "PULSE_SECONDS", 0.05)

    def work(report):
        for _ in range(25):
            time.sleep(0.1)
            if report:
                deadline.still_working()

    async def get(call):
        await asyncio.to_thread(work, call.ticket_id == 1)
        return Ticket(id=1, subject="slow", status="open")

    async with serving(get) as server:
        working = asyncio.create_task(server.call(GetTicket(ticket_id=1)))
        with pytest.raises(CallFailed, match="No answer"):
            await server.call(GetTicket(ticket_id=2))
        assert (await working).subject == "slow"
