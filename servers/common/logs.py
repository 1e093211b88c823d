"""Logs go to standard error, redacted: readable on a terminal, JSON lines elsewhere."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TextIO

import structlog
from structlog.typing import EventDict

from servers.common.text.clean import visible
from servers.common.text.redact import redact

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


_SHOWN_APART = {"event", "level", "timestamp", "run", "ticket", "exception"}
_stamp = structlog.processors.TimeStamper(fmt="iso")
_json = structlog.processors.JSONRenderer()


def _write(logger: Any, method: str, event: EventDict) -> EventDict:
    stream, level = _destination.get((None, 0))
    if stream and logging.getLevelNamesMapping()[event["level"].upper()] >= level:
        event = structlog.processors.format_exc_info(logger, method, _stamp(logger, method, event))
        event = {key: redact(value) if isinstance(value, str) else value for key, value in event.items()}
        render = _for_terminal if stream.isatty() else _json
        with suppress(OSError):  # a full disk under the log must not cost the report
            stream.write(f"{render(logger, method, event)!s}\n")
            stream.flush()
    raise structlog.DropEvent


def _for_terminal(logger: Any, method: str, event: EventDict) -> str:
    """One line for a person. It first clears the line, where a progress bar may stand."""
    about = f" ticket {event['ticket']}:" if "ticket" in event else ""
    fields = (f"{key}={value}" for key, value in event.items() if key not in _SHOWN_APART)
    said = event.get("message") or " ".join([event["event"].replace("_", " "), *fields])
    lines = filter(None, [" ".join(f"{event['level']}:{about} {said}".split()), event.get("exception")])
    return "\r\x1b[K" + visible("\n".join(lines))
