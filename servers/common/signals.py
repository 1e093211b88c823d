"""Stopping gracefully."""

import asyncio
import signal

import structlog

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)

log = structlog.get_logger()


def stop_on_signal() -> asyncio.Event:
    """An event that the first SIGTERM or Ctrl-C sets."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()

    def on_signal(*_: object) -> None:
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)  # a second signal ends the process at once
        loop.call_soon_threadsafe(stop.set)
        loop.call_soon_threadsafe(log.info, "stopping")

    for number in STOP_SIGNALS:
        signal.signal(number, on_signal)
    return stop
