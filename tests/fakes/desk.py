"""A small ticket Service for testing what hosts it.

`python -m tests.fakes.desk stdio|http RELEASE_FILE` serves it as a process.
"""

import asyncio
import os
import sys
from pathlib import Path

from servers.common import deadline
from servers.common.errors import SourceError
from servers.common.logs import logging_to
from servers.common.schema import Status
from servers.common.settings import Settings
from servers.hosting.address import Address
from servers.hosting.serve import FLUSH_SECONDS, serve_http, serve_stdio
from servers.zendesk.schema import AddInternalNote, GetTicket, NoteOutcome, SearchTickets, Ticket, TicketHit, TicketHits
from servers.zendesk.server import ticket_service

MISSING, CRASHING, SLOW = 404, 500, 900


def desk(notes=None, release_file=None):
    """With a list to keep notes in, it allows writes. Ticket SLOW reports progress until `release_file` exists."""

    async def get(call):
        if call.ticket_id == MISSING:
            raise SourceError("not_found", "No such ticket.")
        if call.ticket_id == CRASHING:
            raise KeyError("a detail for the log alone")
        if call.ticket_id == SLOW:
            print("working", file=sys.stderr, flush=True)
            while not release_file.exists():
                await asyncio.sleep(deadline.PULSE_SECONDS)
                deadline.still_working()
            await asyncio.sleep(2 * FLUSH_SECONDS)  # or a server that did not wait for this call could still answer it
        return Ticket(id=call.ticket_id, subject="from ana.lopez@customer.example", status="open")

    async def search(call):
        return TicketHits(tickets=[TicketHit(id=7, subject=call.query + " \ud83d", status="open")])

    async def note(call):
        notes.append(call.note)
        return NoteOutcome(posted=True, detail="Added.")

    async def status():
        return Status(detail="up")

    tools = {GetTicket: get, SearchTickets: search} | ({} if notes is None else {AddInternalNote: note})
    return ticket_service(tools, status)


if __name__ == "__main__":
    deadline.PULSE_SECONDS = 0.05
    transport, release_file = sys.argv[1:]
    services = {"zendesk": desk(release_file=Path(release_file))}
    settings = Settings(env=os.environ)
    with logging_to(sys.stderr):
        if transport == "http":
            asyncio.run(serve_http(services, settings, Address("127.0.0.1", 0)))
        else:
            asyncio.run(serve_stdio(services, settings))
