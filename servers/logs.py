"""Logs go to standard error, redacted: readable on a terminal, JSON lines elsewhere."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TextIO

import structlog
from structlog.typing import EventDict

from servers.text.redact import redact

# A context variable, so that runs sharing one process, as eval cases do, each keep their own log.
_destination: ContextVar[tuple[TextIO, int]] = ContextVar("log_destination")


@contextmanager
def logging_to(stream: TextIO, level: int = logging.INFO) -> Iterator[None]:
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            _write,
        ]
    )
    logging.getLogger().handlers = [_LibraryLogs(logging.ERROR)]
    token = _destination.set((stream, level))
    try:
        yield
    finally:
        _destination.reset(token)


class _LibraryLogs(logging.Handler):
    """The SDKs log payloads and tracebacks for failures that we report ourselves: keep one redacted line."""

    def emit(self, record: logging.LogRecord) -> None:
        structlog.get_logger().debug("library", name=record.name, message=record.getMessage())


_stamp = structlog.processors.TimeStamper(fmt="iso")
_json = structlog.processors.JSONRenderer()


def _write(logger: Any, method: str, event: EventDict) -> EventDict:
    stream, level = _destination.get((None, 0))
    if stream and logging.getLevelNamesMapping()[event["level"].upper()] >= level:
        event = structlog.processors.format_exc_info(logger, method, _stamp(logger, method, event))
        event = {key: redact(value) if isinstance(value, str) else value for key, value in event.items()}
        render = _for_terminal() if stream.isatty() else _json
        stream.write(f"{render(logger, method, event)!s}\n")
        stream.flush()
    raise structlog.DropEvent


def _for_terminal() -> structlog.dev.ConsoleRenderer:
    # Values are shown by repr, so that a ticket's text cannot send the terminal a control sequence.
    return structlog.dev.ConsoleRenderer(colors=not os.environ.get("NO_COLOR"), repr_native_str=True, pad_event_to=0)
