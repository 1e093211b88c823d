"""`watch`: triages tickets as they come, until SIGTERM or Ctrl-C."""

import asyncio
import socket
import tempfile
from argparse import Namespace
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import structlog

from agent.cli.output import printer
from agent.cli.setup import settings_from, triage_from
from agent.process import Exit, Process
from agent.report.schema import Report
from agent.watch.database import QueueDatabase, queue_url, sqlite_url
from agent.watch.watcher import Watcher
from agent.watch.webhook import webhook_app, webhook_secret
from agent.watch.worker import OutputLost
from servers.build import demo_desk
from servers.common.connections import limited_protocol
from servers.common.listener import listening_socket, serving
from servers.common.signals import stop_on_signal
from servers.common.text.clean import visible

POLL_SECONDS = 30
DEMO_POLL_SECONDS = 0.5
DEMO_QUERY = "status<solved"

log = structlog.get_logger()


async def execute(options: Namespace, process: Process) -> Exit:
    options.query = options.query or DEMO_QUERY
    settings = settings_from(options, process)
    secret = webhook_secret(settings) if options.listen else ""
    stop = stop_on_signal()
    output = _Output(printer(options.format, process), stop)
    async with AsyncExitStack() as stack:
        listener = options.listen and stack.enter_context(listening_socket(*options.listen, advice="Change --listen."))
        desk = None
        if options.demo:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="triage-watch-")))
            desk = demo_desk(settings, folder)
            settings, url = desk.settings, sqlite_url(folder / "queue.db")
        else:
            url = queue_url(process.env)
        triage = await stack.enter_async_context(triage_from(options, process, settings))
        database = stack.enter_context(closing(QueueDatabase(url)))
        watcher = Watcher(options.query, replace(triage, is_unattended=True), database, output.show)

        async def run() -> None:
            backlog = await watcher.prepare()
            await stack.enter_async_context(watcher.working(options.concurrency))
            if listener:
                app = webhook_app(secret, watcher.add, watcher.health)
                await stack.enter_async_context(serving(app, listener, limited_protocol()))
            if backlog and not desk:
                _tell(process, "first_start", backlog)
            _tell(process, "watching", _start_message(options, listener))
            async with asyncio.TaskGroup() as group:
                group.create_task(watcher.maintain_forever())
                group.create_task(
                    watcher.poll_forever(options.interval or (DEMO_POLL_SECONDS if desk else POLL_SECONDS))
                )
                if desk:
                    await desk.let_tickets_arrive()
                    _tell(process, "demo_ended", "All the demo's tickets have arrived. Press Ctrl-C to stop.")

        await _until(stop, run())
    if output.error:
        raise output.error
    return Exit.OK


async def _until(stop: asyncio.Event, work: Coroutine[Any, Any, None]) -> None:
    working, stopping = asyncio.create_task(work), asyncio.create_task(stop.wait())
    await asyncio.wait([working, stopping], return_when=asyncio.FIRST_COMPLETED)
    working.cancel()
    stopping.cancel()
    with suppress(asyncio.CancelledError):
        await working


class _Output:
    """Stops the watch when its reports can no longer be written, as on a full disk."""

    def __init__(self, show: Callable[[Report], None], stop: asyncio.Event) -> None:
        self._show, self._stop = show, stop
        self.error: OSError | None = None

    def show(self, report: Report) -> None:
        try:
            self._show(report)
        except OSError as error:
            self.error = error
            self._stop.set()
            raise OutputLost from None


def _start_message(options: Namespace, listener: socket.socket | None) -> str:
    writes = "posting notes" if options.post else "writing nothing"
    if options.apply:
        writes += " and setting fields"
    text = f"Watching {options.query!r}, and {writes}."
    if listener:
        host, port = listener.getsockname()[:2]
        text += f" Listening on http://{f'[{host}]' if ':' in host else host}:{port} for /webhook and /healthz."
    return text


def _tell(process: Process, event: str, message: str) -> None:
    log.info(event, message=message)
    if process.stderr.isatty():  # a terminal's log shows only warnings
        print(visible(message), file=process.stderr, flush=True)
