"""Turns a short description of a Sentry issue into the JSON that Sentry's API would return."""

import hashlib
import json
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import AwareDatetime, BaseModel

from servers.common.text.schema import Frame, ParsedError
from servers.common.text.traces import parse_errors

ISSUES_URL = "https://sentry.tallywick.example/organizations/tallywick/issues"
SOME_DAY = datetime(2026, 11, 30, 12, tzinfo=UTC)


class EventSpec(BaseModel, extra="forbid"):
    id: str | None = None  # 32 hex digits; made up if left out
    at: AwareDatetime | None = None  # the issue's last_seen, if left out
    release: str | None = None
    user: dict[str, str] = {}
    tags: dict[str, str] = {}


class IssueSpec(BaseModel, extra="forbid"):
    id: int
    short_id: str
    error: ParsedError | str  # as text: a stack trace, "Type: message", or a plain message
    status: str = "unresolved"
    substatus: str | None = None
    count: int = 1
    users: int = 1
    first_seen: AwareDatetime = SOME_DAY
    last_seen: AwareDatetime = SOME_DAY
    first_release: str | None = None
    resolved_in: str | None = None
    events: list[EventSpec] = [EventSpec()]


def write_stub(issues: Iterable[IssueSpec], folder: Path) -> None:
    """Add the issues to a folder for TRIAGE_SENTRY_STUB: one file each, holding the issue and then its events."""
    folder.mkdir(parents=True, exist_ok=True)
    for spec in issues:
        (folder / f"{spec.id}.json").write_text(json.dumps(api_records(spec), indent=1))


def api_records(spec: IssueSpec) -> list[dict[str, Any]]:
    """The issue, then its events."""
    error = spec.error
    if isinstance(error, str):
        error = next(iter(parse_errors(error)), ParsedError(message=error))
    name = (error.type or "").rpartition(".")[2]  # Sentry names an exception without its module
    place = {"filename": error.frames[0].file, "function": error.frames[0].function} if error.frames else {}
    summary: dict[str, Any] = {
        "title": ParsedError(type=name, message=error.message).headline,
        "type": "error" if name else "default",
        "metadata": {"type": name, "value": error.message, **place} if name else {},
    }
    issue = summary | {
        "id": str(spec.id),
        "shortId": spec.short_id,
        "permalink": f"{ISSUES_URL}/{spec.id}/",
        "project": {"slug": spec.short_id.rpartition("-")[0].lower()},
        "status": spec.status,
        "substatus": spec.substatus,
        "statusDetails": {"inRelease": spec.resolved_in} if spec.resolved_in else {},
        "count": str(spec.count),
        "userCount": spec.users,
        "firstSeen": spec.first_seen.isoformat(),
        "lastSeen": spec.last_seen.isoformat(),
        "firstRelease": _release(spec.first_release),
    }
    return [issue, *(summary | _event(spec, number, error) for number in range(len(spec.events)))]


def _event(spec: IssueSpec, number: int, error: ParsedError) -> dict[str, Any]:
    event = spec.events[number]
    event_id = event.id or hashlib.sha256(f"{spec.id}/{number}".encode()).hexdigest()[:32]
    tags = event.tags | ({"release": event.release} if event.release else {})
    exceptions = {"type": "exception", "data": {"values": [_exception(link) for link in reversed(error.chain())]}}
    return {
        "id": event_id,
        "eventID": event_id,
        "groupID": str(spec.id),
        "dateCreated": (event.at or spec.last_seen).isoformat(),
        "release": _release(event.release),
        "user": event.user or None,
        "tags": [{"key": key, "value": value} for key, value in tags.items()],
        "entries": [exceptions if error.type else {"type": "message", "data": {"formatted": error.message}}],
    }


def _exception(error: ParsedError) -> dict[str, Any]:
    module, _, name = (error.type or "").rpartition(".")
    frames = [_frame(frame) for frame in reversed(error.frames)]
    return {"type": name, "module": module or None, "value": error.message, "stacktrace": {"frames": frames}}


def _frame(frame: Frame) -> dict[str, Any]:
    return {
        "filename": frame.file,
        "absPath": frame.file,
        "lineNo": frame.line,
        "function": frame.function,
        "inApp": True,
    }


def _release(version: str | None) -> dict[str, str] | None:
    return {"version": version} if version else None
