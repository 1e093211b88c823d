"""Reads Sentry's JSON, from the API or a stub. Every field that is not named here is dropped."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from servers.common.text.clean import visible
from servers.common.text.schema import Frame
from servers.sentry.schema import Issue

Json = Mapping[str, Any]

NEVER = datetime.min.replace(tzinfo=UTC)  # sorts a missing time first
# What reading JSON of another shape raises.
MALFORMED_JSON_ERRORS = (AttributeError, LookupError, TypeError, ValueError)


@dataclass(frozen=True)
class IssueRecord:
    """An issue, with what a search result tells of its error. Nothing in it is redacted yet."""

    issue: Issue
    message: str
    place: str  # the file and function that Sentry blames


@dataclass(frozen=True)
class Stack:
    frames: list[Frame]  # innermost first
    own: list[int]  # the indexes of the frames that Sentry marks as the application's


@dataclass(frozen=True)
class RaisedError:
    type: str | None
    message: str
    stack: Stack
    minified: Stack  # before source maps: what the customer's browser shows


@dataclass(frozen=True)
class EventRecord:
    """One occurrence of an issue. Nothing in it is redacted yet."""

    id: str
    issue_id: str
    at: datetime | None
    release: str | None
    chain: list[RaisedError]  # the error that was caught, then each cause
    names: list[str]  # of its user, to be masked wherever they appear
    contacts: list[str]


def read_issue(data: Json) -> IssueRecord:
    metadata = data.get("metadata") or {}
    details = data.get("statusDetails") or {}
    issue = Issue(
        id=str(data["id"]),
        short_id=data["shortId"],
        title=_text(data.get("title")),
        status=data.get("status") or "unresolved",
        substatus=data.get("substatus"),
        url=data.get("permalink"),
        events=data.get("count") or 0,
        users=data.get("userCount") or 0,
        first_seen=_time(data.get("firstSeen")),
        last_seen=_time(data.get("lastSeen")),
        first_release=_version(data.get("firstRelease")),
        resolved_in=_version(details.get("inRelease")) or (details.get("inCommit") or {}).get("id"),
    )
    message = _text(metadata.get("value")) or issue.title.split(": ", 1)[-1]
    place = " ".join(map(_text, (metadata.get("filename"), metadata.get("function"), data.get("culprit"))))
    return IssueRecord(issue, message, place)


def read_event(data: Json) -> EventRecord:
    entries = {entry.get("type"): entry.get("data") or {} for entry in data.get("entries") or []}
    tags = {tag.get("key"): tag.get("value") for tag in data.get("tags") or [] if tag}
    people = [data.get("user") or {}, data.get("userReport") or {}]
    return EventRecord(
        id=str(data.get("eventID") or data["id"]).lower(),
        issue_id=str(data.get("groupID") or ""),
        at=_time(data.get("dateCreated")),
        release=_version(data.get("release") or tags.get("release")),  # a lookup by event id has only the tag
        chain=_chain(data, entries),
        names=[_text(person[key]) for person in people for key in ("name", "username") if person.get(key)],
        contacts=[_text(person[key]) for person in people for key in ("email", "ip_address") if person.get(key)],
    )


def _chain(data: Json, entries: Mapping[str, Json]) -> list[RaisedError]:
    threads = entries.get("threads", {}).get("values") or []
    crashed = (thread for key in ("crashed", "current") for thread in threads if thread.get(key))
    # An error with no stack of its own, as on mobile or in a logged message, has the thread's.
    thread: Json = next(crashed, {"stacktrace": entries.get("stacktrace")})
    exceptions = _causes([value for value in entries.get("exception", {}).get("values") or [] if value])
    if not exceptions:
        logged = entries.get("message", {})
        exceptions = [{"value": logged.get("formatted") or logged.get("message") or data.get("message")}]
    chain: list[RaisedError] = []
    for exception in exceptions:
        is_outermost = not chain
        holder = thread if is_outermost and not exception.get("stacktrace") else exception
        stacks = (_stack(holder.get(key), data.get("platform")) for key in ("stacktrace", "rawStacktrace"))
        chain.append(RaisedError(_text(exception.get("type")) or None, _text(exception.get("value")), *stacks))
    return [raised for raised in chain if raised.type or raised.message or raised.stack.frames]


def _causes(values: list[Json]) -> list[Json]:
    """Outermost first, the reverse of Sentry's order. Of an exception group, only the first branch is followed."""

    def mechanism(value: Json, key: str) -> Any:
        return (value.get("mechanism") or {}).get(key)

    first_child = {mechanism(value, "parent_id"): value for value in values}
    if len(first_child) < 2:
        return values[::-1]
    causes = [first_child.pop(None, values[-1])]
    while child := first_child.pop(mechanism(causes[-1], "exception_id"), None):
        causes.append(child)
    return causes


def _stack(stacktrace: Json | None, platform: str | None) -> Stack:
    frames = [frame for frame in reversed((stacktrace or {}).get("frames") or []) if frame]
    own = [index for index, frame in enumerate(frames) if frame.get("inApp")]
    return Stack([_frame(frame, platform) for frame in frames], own)


def _frame(frame: Json, platform: str | None) -> Frame:
    short, full = _text(frame.get("filename")), _text(frame.get("absPath"))
    function = _text(frame.get("function"))
    if function and frame.get("module") and (frame.get("platform") or platform) in ("java", "android"):
        function = f"{_text(frame['module'])}.{function}"  # the package is the only clue to the folder
    # A bare file name is ambiguous, so the full path is used when it adds a folder.
    full_adds_folder = "/" not in short and full.lstrip("/") not in ("", short)
    file = full if full_adds_folder or not short else short
    return Frame(file=file, line=frame.get("lineNo") or None, function=function or None)


def _text(value: object) -> str:
    return "" if value is None else visible(str(value))


def _version(release: Json | str | None) -> str | None:
    return _text(release.get("version") if isinstance(release, Mapping) else release) or None


def _time(value: str | None) -> datetime | None:
    return with_timezone(datetime.fromisoformat(value)) if value else None


def with_timezone(time: datetime) -> datetime:
    """A time with no zone is UTC, as in Sentry's own API."""
    return time if time.tzinfo else time.replace(tzinfo=UTC)
