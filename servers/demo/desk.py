"""A private copy of the demo's help desk, at which the unsolved tickets arrive one by one."""

import asyncio
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from servers.common.settings import Settings
from servers.demo.cache import demo_settings
from servers.demo.spec import demo_spec
from servers.demo.ticket_data import TicketSpec, write_export
from servers.zendesk.backends.sqlite.importer import import_tickets

ARRIVAL_SECONDS = 1.5
LATEST = timedelta(days=3)  # tickets opened this long before the demo's last one arrive; the others are history


class DemoDesk:
    def __init__(self, settings: Settings, folder: Path) -> None:
        self._folder = folder
        settings = demo_settings(settings)
        self.settings = replace(settings, env={**settings.env, "TRIAGE_TICKETS_DB": str(folder / "tickets.db")})
        tickets = sorted(demo_spec().tickets, key=lambda ticket: ticket.created_at)
        since = tickets[-1].created_at - LATEST
        self._arriving = [ticket for ticket in tickets if ticket.created_at >= since]
        self._store([ticket for ticket in tickets if ticket.created_at < since])

    async def let_tickets_arrive(self) -> None:
        for ticket in self._arriving:
            await asyncio.to_thread(self._store, [ticket])
            await asyncio.sleep(ARRIVAL_SECONDS)

    def _store(self, tickets: list[TicketSpec]) -> None:
        write_export(tickets, self._folder / "export.json")
        import_tickets(self._folder / "export.json", self._folder / "tickets.db")
