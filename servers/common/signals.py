"""Stopping gracefully."""

import asyncio
import contextvars
import signal

import structlog

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)

log = structlog.get_logger()


def stop_on_signal() -> asyncio.Event:
    """An event that the first SIGTERM or Ctrl-C sets."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    context = contextvars.copy_context()  # a signal may interrupt a library's task, which has no log

    def on_signal(*_: object) -> None:
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)  # a second signal ends the process at once
        loop.call_soon_threadsafe(stop.set)
        loop.call_soon_threadsafe(lambda: log.info("stopping"), context=context)

    for number in STOP_SIGNALS:
        signal.signal(number, on_signal)
    return stop
