"""A Sentry that is a folder of saved API responses."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from servers.common.errors import ConfigError
from servers.common.text.sentry_refs import SentryOrganization
from servers.sentry.matching import plain_type
from servers.sentry.records import MALFORMED_JSON_ERRORS, NEVER, EventRecord, IssueRecord, Json, read_event, read_issue
from servers.sentry.source import IssueSearch


class SentryStub:
    home: SentryOrganization | None = None

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise ConfigError(
                f"TRIAGE_SENTRY_STUB names {folder}, which is no folder. Set it to a folder of JSON files."
            )
        issues: list[IssueRecord] = []
        events: list[EventRecord] = []
        for file in sorted(folder.rglob("[!.]*.json")):
            try:
                for saved in _saved_objects(json.loads(file.read_bytes())):
                    if "shortId" in saved:
                        issues.append(read_issue(saved))
                    elif "eventID" in saved or "entries" in saved:
                        events.append(read_event(saved))
            except (OSError, *MALFORMED_JSON_ERRORS) as error:
                cause = error if isinstance(error, json.JSONDecodeError) else type(error).__name__
                raise ConfigError(
                    f"{file} is not JSON as Sentry's API returns it ({cause}). Fix or remove it."
                ) from None
        # An issue may be saved twice, from a list and by itself: the newer copy wins, then the fuller one.
        issues.sort(key=lambda record: (record.issue.last_seen or NEVER, bool(record.issue.first_release)))
        events.sort(key=lambda event: event.at or NEVER)
        self._issues = {record.issue.id: record for record in issues}
        self._ids_by_short_id = {record.issue.short_id.upper(): record.issue.id for record in issues}
        self._events = {event.id: event for event in events}
        self._latest_events = {event.issue_id: event for event in events}
        # What a search reads, by issue id.
        self._types: dict[str, set[str]] = {id: set() for id in self._issues}
        self._texts = {id: {f"{each.issue.title} {each.place}".lower()} for id, each in self._issues.items()}
        for event in events:
            self._types.get(event.issue_id, set()).update(plain_type(raised.type) for raised in event.chain)
            self._texts.get(event.issue_id, set()).update(raised.message.lower() for raised in event.chain)

    async def issue(self, issue_id: str) -> IssueRecord | None:
        return self._issues.get(issue_id)

    async def issue_id(self, short_id: str) -> str | None:
        return self._ids_by_short_id.get(short_id.upper())

    async def event(self, event_id: str) -> EventRecord | None:
        return self._events.get(event_id)

    async def latest_event(self, issue_id: str) -> EventRecord | None:
        return self._latest_events.get(issue_id)

    async def search(self, search: IssueSearch) -> list[IssueRecord]:
        wanted_type, wanted_text = plain_type(search.type), (search.text or "").lower()
        return [
            record
            for id, record in reversed(self._issues.items())
            if (not wanted_type or wanted_type in self._types[id])
            and search.status in (None, record.issue.status)
            and any(wanted_text in text for text in self._texts[id])
        ]

    async def check(self) -> str:
        return f"a stub with {len(self._issues)} issues and {len(self._events)} events"

    async def close(self) -> None:
        return None


def _saved_objects(data: Any) -> Iterator[Json]:
    """A file holds an issue, an event, the answer to a lookup of either, or a list of these."""
    for record in data if isinstance(data, list) else [data]:
        yield record.get("group") or record.get("event") or record
