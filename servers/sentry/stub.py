"""A Sentry that is a folder of saved API responses."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from servers.common.errors import ConfigError
from servers.common.text.sentry_refs import SentryOrganization
from servers.sentry.records import MALFORMED, Event, Json, Listed, read_event, read_issue
from servers.sentry.signature import plain_type
from servers.sentry.source import Search

_NEVER = datetime.min.replace(tzinfo=UTC)


class Stub:
    home: SentryOrganization | None = None

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise ConfigError(
                f"TRIAGE_SENTRY_STUB names {folder}, which is no folder. Set it to a folder of JSON files."
            )
        issues: list[Listed] = []
        events: list[Event] = []
        for file in sorted(folder.rglob("[!.]*.json")):
            try:
                for record in _records(json.loads(file.read_bytes())):
                    if "shortId" in record:
                        issues.append(read_issue(record))
                    elif "eventID" in record or "entries" in record:
                        events.append(read_event(record))
            except (OSError, *MALFORMED) as error:
                cause = error if isinstance(error, json.JSONDecodeError) else type(error).__name__
                raise ConfigError(
                    f"{file} is not JSON as Sentry's API returns it ({cause}). Fix or remove it."
                ) from None
        # An issue may be saved twice, from a list and by itself: the newer copy wins, then the fuller one.
        issues.sort(key=lambda listed: (listed.issue.last_seen or _NEVER, bool(listed.issue.first_release)))
        events.sort(key=lambda event: event.at or _NEVER)
        self._issues = {listed.issue.id: listed for listed in issues}
        self._ids = {listed.issue.short_id.upper(): listed.issue.id for listed in issues}
        self._events = {event.id: event for event in events}
        self._latest = {event.issue_id: event for event in events}
        self._types: dict[str, set[str]] = {id: set() for id in self._issues}
        self._texts = {id: {f"{each.issue.title} {each.place}".lower()} for id, each in self._issues.items()}
        for event in events:
            self._types.get(event.issue_id, set()).update(plain_type(raised.type) for raised in event.chain)
            self._texts.get(event.issue_id, set()).update(raised.message.lower() for raised in event.chain)

    async def issue(self, issue_id: str) -> Listed | None:
        return self._issues.get(issue_id)

    async def issue_id(self, short_id: str) -> str | None:
        return self._ids.get(short_id.upper())

    async def event(self, event_id: str) -> Event | None:
        return self._events.get(event_id)

    async def latest_event(self, issue_id: str) -> Event | None:
        return self._latest.get(issue_id)

    async def search(self, search: Search) -> list[Listed]:
        wanted_type, wanted_text = plain_type(search.type), (search.text or "").lower()
        return [
            listed
            for id, listed in reversed(self._issues.items())
            if (not wanted_type or wanted_type in self._types[id])
            and search.status in (None, listed.issue.status)
            and any(wanted_text in text for text in self._texts[id])
        ]

    async def check(self) -> str:
        return f"a stub with {len(self._issues)} issues and {len(self._events)} events"

    async def close(self) -> None:
        return None


def _records(data: Any) -> Iterator[Json]:
    """A file holds an issue, an event, the answer to a lookup of either, or a list of these."""
    for record in data if isinstance(data, list) else [data]:
        yield record.get("group") or record.get("event") or record
