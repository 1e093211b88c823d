"""Runs servers until they are told to stop. The first SIGTERM or Ctrl-C finishes the calls in flight."""

import asyncio
import os
from collections.abc import Mapping

from mcp.server.context import CallNext, HandlerResult
from mcp.server.stdio import stdio_server

from servers.common.schema import Role
from servers.common.settings import Settings
from servers.common.signals import stop_on_signal
from servers.hosting.address import Address
from servers.hosting.audit import AuditLog
from servers.hosting.caller import RequestContext
from servers.hosting.protocol import mcp_server
from servers.hosting.service import Service

FLUSH_SECONDS = 0.2  # for the last answers to reach standard output


async def serve_http(services: Mapping[Role, Service], settings: Settings, address: Address) -> None:
    from servers.hosting.http import listening

    stop = stop_on_signal()
    async with listening(services, settings, address):
        await stop.wait()


async def serve_stdio(services: Mapping[Role, Service], settings: Settings) -> None:
    server = mcp_server(*services.values(), audit=AuditLog(settings))
    stop = stop_on_signal()
    in_flight = 0

    async def count_in_flight(ctx: RequestContext, call_next: CallNext) -> HandlerResult:
        nonlocal in_flight
        in_flight += 1
        try:
            return await call_next(ctx)
        finally:
            in_flight -= 1

    async def cancel_once_idle() -> None:
        await stop.wait()
        while True:
            was_idle = not in_flight
            await asyncio.sleep(FLUSH_SECONDS)
            if was_idle and not in_flight:
                break
        running.cancel()

    server.middleware.insert(0, count_in_flight)
    async with stdio_server() as (reader, writer):
        running = asyncio.create_task(server.run(reader, writer, server.create_initialization_options()))
        stopping = asyncio.create_task(cancel_once_idle())
        await asyncio.wait([running])
        stopping.cancel()
        if running.cancelled():
            os._exit(0)  # the SDK reads standard input in a thread that nothing can interrupt
        running.result()
