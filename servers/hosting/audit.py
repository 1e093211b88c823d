"""One line for every call, refused ones too. No line holds a credential or free text, which may name a person."""

import asyncio
import json
import math
import os
import re
import time
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import structlog

from servers.common.errors import ConfigError
from servers.common.settings import Settings
from servers.common.text.clean import visible

LONGEST_VALUE = 300  # a longer one is noted by its length: cutting it first could split a secret past recognition
MOST_ITEMS = 10
ANONYMOUS_LINES = 120  # in each window; anyone can send such requests, so the rest are only counted
ANONYMOUS_WINDOW_SECONDS = 60
AUDITED_METHODS = ("tools/call", "resources/read", "prompts/get")
AUDITED_KEY = "triage.audited"  # set in an HTTP request's ASGI scope once its line is written, so it gets only one

_SECRET_NAME = re.compile("token|secret|pass|auth|api.?key", re.IGNORECASE)  # no tool has one, but a caller may send it
# Any other argument may be free text. The server cannot know whose names are in that, so only its length is noted.
_IDENTIFIERS = frozenset(
    """around attachment_id file first_bad function host path ref references refs release repo rev revs since
    ticket_id""".split()  # noqa: SIM905
)

log = structlog.get_logger()


class AuditLog:
    """Writes to the file that TRIAGE_AUDIT_LOG names, or else to the process's log."""

    def __init__(self, settings: Settings) -> None:
        self._path = settings.env.get("TRIAGE_AUDIT_LOG")
        self._anonymous: Counter[str] = Counter()  # this window's requests with no caller, by server
        try:
            self._append(b"")
        except OSError as error:
            raise ConfigError(
                f"TRIAGE_AUDIT_LOG cannot be written: {self._path}: {error.strerror}. Name a file in a writable folder."
            ) from None

    def record(
        self, *, caller: str | None, server: str, params: Any, outcome: str, began: float, scrub: Callable[[str], str]
    ) -> None:
        """`params` is whatever the request held, and `began` a reading of time.monotonic()."""
        params = params if isinstance(params, dict) else {}
        line = {
            "caller": caller,
            "server": server,
            "tool": _loggable(params.get("name") or params.get("uri"), scrub),
            "arguments": _loggable(params.get("arguments") or {}, scrub, free_text=True),
            "outcome": outcome,
            "seconds": round(time.monotonic() - began, 4),
        }
        self._write(line)

    def admit_anonymous(self, server: str) -> bool:
        """Count a request that has no caller. False if its line should be left out."""
        if not self._anonymous:
            asyncio.get_running_loop().call_later(ANONYMOUS_WINDOW_SECONDS, self.end_window)
        self._anonymous[server] += 1
        return self._anonymous[server] <= ANONYMOUS_LINES

    def end_window(self) -> None:
        """Write one line for the requests that `admit_anonymous` left out."""
        for server, count in self._anonymous.items():
            if count > ANONYMOUS_LINES:
                self._write(
                    {"caller": None, "server": server, "tool": None, "arguments": {}, "outcome": "unauthenticated"}
                    | {"seconds": 0, "left_out": count - ANONYMOUS_LINES}
                )
        self._anonymous.clear()

    def _write(self, fields: dict[str, Any]) -> None:
        line = {"time": datetime.now(UTC).isoformat(timespec="milliseconds"), **fields}
        try:
            self._append(f"{json.dumps(line)}\n".encode())
        except OSError as error:
            log.error("audit", **line, unwritten=error.strerror)
        if not self._path:
            log.info("audit", **line)

    def _append(self, data: bytes) -> None:
        # Opened for each line, so that rotation needs no signal. One appending write keeps replicas' lines whole.
        if self._path:
            with open(self._path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(data)


def _loggable(value: Any, scrub: Callable[[str], str], depth: int = 2, *, free_text: bool = False) -> Any:
    """A redacted copy of a JSON value, with free text and anything long or deeply nested replaced by its size."""
    match value:
        case str() if free_text or len(value) > LONGEST_VALUE:
            return f"[{len(value)} characters]"
        case str():
            return scrub(visible(value))
        case list() | dict() if not depth or len(value) > MOST_ITEMS:
            return f"[{len(value)} items]"
        case list():
            return [_loggable(item, scrub, depth - 1, free_text=free_text) for item in value]
        case dict():
            return {
                _loggable(key, scrub): "[hidden]"
                if _SECRET_NAME.search(key)
                else _loggable(item, scrub, depth - 1, free_text=key not in _IDENTIFIERS)
                for key, item in value.items()
            }
        case float() if not math.isfinite(value):
            return str(value)
    return value
