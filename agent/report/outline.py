"""What a report shows and in which order, decided once for the text and the Markdown rendering."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import PurePath
from typing import Literal

from agent.report.schema import Report
from servers.common.text.strings import shortened
from servers.common.ticket_fields import described
from servers.git.schema import Area, Fix, Location, PossibleFix, Revision, has_releases
from servers.sentry.schema import Issue

CONTEXT_LINES = 3
MOST_SHOWN = 3
MOST_INCIDENT_TICKETS = 20
LONGEST_ERROR = 200
LONGEST_REASONS = 170  # characters: two lines
WORTH_SHOWING = 0.05  # a runner-up below this confidence is noise
WORTH_READING = 0.2  # code is quoted, and a commit's author named, only from this confidence
WORTH_ROUTING = 0.6  # a less likely group is left to the JSON
_CHOSEN_BY = {
    "caller": "from --rev",
    "sentry": "from Sentry",
    "ticket": "from the ticket",
    "date": "from the ticket's date",
    "default": "by default",
}


@dataclass(frozen=True)
class TextItem:
    text: str
    style: Literal["plain", "detail", "step", "quote", "alert", "diff"] = "plain"


@dataclass(frozen=True)
class CodeItem:
    lines: list[tuple[int, str]]
    marked: int | None


@dataclass(frozen=True)
class Section:
    label: str
    items: list[TextItem | CodeItem]
    cites: list[str] = field(default_factory=list)


def verdict_name(report: Report) -> str:
    return report.verdict.replace("_", " ")


def ticket_name(report: Report) -> str:
    name = report.ticket.id
    if name.isdigit():
        return f"#{name}"
    return "(standard input)" if name == "-" else f"({PurePath(name).name})"


def facts(report: Report) -> str:
    partial = ["PARTIAL"] if report.status == "partial" else []
    flags = [flag.replace("_", " ") for flag in report.flags]
    return ", ".join([report.kind, f"{report.priority} priority", *flags, *partial])


def sections(report: Report) -> list[Section]:
    def section(label: str, items: Iterable[TextItem | CodeItem], cited: str = "") -> Section:
        return Section(label, list(items), report.cites.get(cited, [])[:MOST_SHOWN])

    everything = [
        section("Failed", (TextItem(f"{each.server}: {each.message}", "alert") for each in report.problems)),
        section("Incident", _incident(report), "incident"),
        section("Why", _if_any(report.root_cause), "root_cause"),
        section("Error", _errors(report), "errors"),
        section("Code", _code(report), "locations"),
        section("Fixed by", _fix(report), "fixed_by"),
        section("Fixed?", _possible_fixes(report), "possible_fixes"),
        section("Suspect", _suspects(report), "suspect_commits"),
        section("Fix", _if_any(report.suggested_fix), "suggested_fix"),
        section("Patch", _patch(report)),
        section("Sentry", _issues(report), "sentry_issues"),
        section("Similar", _similar(report), "similar_tickets"),
        section("Solved", _resolution(report), "resolution"),
        section("Owners", _owners(report), "owners"),
        section("Priority", [TextItem(f"{report.priority}: {'; '.join(report.priority_reasons)}")], "priority"),
        section("Route", _route(report), "group"),
        section("Fields", _fields(report)),
        section("Next", (TextItem(step, "step") for step in report.next_steps)),
        section("Draft", [TextItem(report.draft_reply, "quote")] if report.draft_reply else []),
        section("Gaps", _gaps(report)),
    ]
    return [each for each in everything if each.items]


def footer(report: Report) -> str:
    usage = report.usage
    parts = [_revision(each) for each in report.revisions]
    if report.sources_off:
        parts.append(f"Not configured: {', '.join(report.sources_off)}.")
    if report.note:
        parts.append(f"Note: {report.note.replace('_', ' ')}.")
    tokens = f"{usage.input_tokens + usage.output_tokens:,} tokens"
    judge = "no model" if usage.model == "none" else f"{usage.model}, {_count(usage.model_turns, 'turn')}, {tokens}"
    return " ".join([*parts, f"{_count(usage.tool_calls, 'tool call')}, {judge}, {usage.seconds:.1f} s."])


def _revision(revision: Revision) -> str:
    name = revision.sha[:8] if revision.sha.startswith(revision.name) else revision.name
    return f"Read {revision.repo} at {name} ({_CHOSEN_BY[revision.chosen_by]}); HEAD is dated {revision.head_date}."


def _if_any(text: str | None) -> list[TextItem]:
    return [TextItem(text)] if text else []


def _incident(report: Report) -> Iterator[TextItem]:
    if incident := report.incident:
        rest = len(incident.tickets) - MOST_INCIDENT_TICKETS
        listed = ", ".join(f"#{each}" for each in incident.tickets[:MOST_INCIDENT_TICKETS])
        yield TextItem(f"{listed} and {rest} more" if rest > 0 else listed)


def _errors(report: Report) -> Iterator[TextItem]:
    for error in report.errors[:1]:
        first, *causes = error.chain()
        yield TextItem(shortened(first.headline, LONGEST_ERROR))
        for cause in causes[-1:]:
            yield TextItem(f"caused by {shortened(cause.headline, LONGEST_ERROR)}", "detail")
    for error in report.errors[1:MOST_SHOWN]:
        yield TextItem(f"also {shortened(error.headline, LONGEST_ERROR)}", "detail")


def _shown_area(report: Report) -> Area | None:
    return report.likely_area if report.is_workable_bug else None


def _shown_locations(report: Report) -> list[Location]:
    """A bug shows weak leads too, since any start helps. Other tickets show only strong ones."""
    if area := _shown_area(report):
        return report.locations[: len(area.paths)]
    floor = WORTH_SHOWING if report.is_workable_bug else 2 * WORTH_READING
    return [each for each in report.locations[:MOST_SHOWN] if each.confidence >= floor]


def _code(report: Report) -> Iterator[TextItem | CodeItem]:
    if area := _shown_area(report):
        yield TextItem(f"In one of these {len(area.paths)} files ({_percent(area.confidence)}):")
    for place, location in enumerate(_shown_locations(report)):
        repo = f"{location.repo}:" if len(report.revisions) > 1 else ""
        line = f":{location.line}" if location.line else ""
        function = f" in {location.function}" if location.function else ""
        name = f"{repo}{location.path}{line}{function} ({_percent(location.confidence)})"
        if place:
            yield TextItem(f"or {name}", "detail")
            continue
        yield TextItem(name)
        if location.code and location.confidence >= WORTH_READING and report.kind == "bug":
            centre = location.line or location.code.start
            numbered = enumerate(location.code.text.split("\n"), location.code.start)
            yield CodeItem([each for each in numbered if abs(each[0] - centre) <= CONTEXT_LINES], location.line)
        yield from _reasons(location.reasons)


def _owners(report: Report) -> Iterator[TextItem]:
    is_placed = _shown_area(report) or any(each.confidence >= WORTH_READING for each in _shown_locations(report))
    if report.owners and is_placed:
        yield TextItem(", ".join(report.owners))


def _fix(report: Report) -> Iterator[TextItem]:
    if fix := report.fixed_by:
        yield TextItem(f"{fix.sha[:8]} {fix.subject}")
        yield from _reasons([f"{fix.author}, {fix.date[:10]}{_release(report, fix)}", *fix.reasons])


def _possible_fixes(report: Report) -> Iterator[TextItem]:
    for place, fix in enumerate([] if report.fixed_by else report.possible_fixes):
        name = f"{fix.sha[:8]} {fix.subject} ({_percent(fix.confidence)}{_release(report, fix)})"
        if place == 0:
            yield TextItem(name)
        elif fix.confidence >= WORTH_SHOWING:
            yield TextItem(f"or {name}", "detail")


def _release(report: Report, fix: Fix | PossibleFix) -> str:
    if fix.release:
        return f", released in {fix.release}"
    return ", not released yet" if has_releases(report.revisions, fix.repo) else ""


def _suspects(report: Report) -> Iterator[TextItem]:
    suspects = [] if report.fixed_by else report.suspect_commits[:MOST_SHOWN]
    for place, suspect in enumerate(each for each in suspects if each.confidence >= WORTH_READING):
        name = f"{suspect.sha[:8]} {suspect.subject} ({_percent(suspect.confidence)})"
        if place == 0:
            yield TextItem(name)
            release = f", released in {suspect.release}" if suspect.release else ""
            yield from _reasons([f"{suspect.author}, {suspect.date[:10]}{release}", *suspect.reasons])
        else:
            yield TextItem(f"or {name}", "detail")


def _resolution(report: Report) -> Iterator[TextItem]:
    if resolution := report.resolution:
        yield TextItem(f'#{resolution.ticket_id} was answered: "{resolution.excerpt}"')


def _patch(report: Report) -> Iterator[TextItem]:
    if patch := report.patch:
        yield TextItem(f"The model's, for {patch.repo} at {patch.rev[:8]}: {'; '.join(patch.checks)}.")
        yield TextItem(patch.diff.removesuffix("\n"), "diff")


def _route(report: Report) -> Iterator[TextItem]:
    if (group := report.group) and group.confidence >= WORTH_ROUTING:
        sure = "" if group.confidence == 1 else f" ({_percent(group.confidence)})"
        yield TextItem(f"{group.name}{sure}: {'; '.join(group.reasons)}")
    if report.tags:
        yield TextItem(f"tags: {', '.join(report.tags)}")


def _fields(report: Report) -> Iterator[TextItem]:
    if report.applied is not None:
        yield TextItem(f"set {', '.join(described(report.applied))}" if report.applied else "none changed")
    elif report.would_apply:
        yield TextItem(f"--apply would set {', '.join(described(report.would_apply))}", "detail")


def _similar(report: Report) -> list[TextItem]:
    strong = [each for each in report.similar_tickets if each.strong]
    return [TextItem(f"#{each.id} {each.subject} ({each.status})") for each in strong[:MOST_SHOWN]]


def _gaps(report: Report) -> list[TextItem]:
    unread = [f"Not read: {each.name} ({each.reason})" for each in report.unread[:MOST_SHOWN]]
    if rest := report.unread[MOST_SHOWN:]:
        unread.append(f"Not read: {len(rest)} more")
    return [TextItem(gap, "detail") for gap in (*report.gaps, *unread)]


def _issues(report: Report) -> Iterator[TextItem]:
    for issue in report.sentry_issues[:MOST_SHOWN]:
        yield from _issue(issue)


def _issue(issue: Issue) -> Iterator[TextItem]:
    yield TextItem(f"{issue.short_id} {issue.status}: {_count(issue.users, 'user')}, {_count(issue.events, 'event')}")
    first = f"first seen {issue.first_seen:%Y-%m-%d}" if issue.first_seen else None
    first = f"{first} in {issue.first_release}" if first and issue.first_release else first
    last = f"last seen {issue.last_seen:%Y-%m-%d}" if issue.last_seen else None
    yield from _reasons([each for each in (first, last, issue.matched_by) if each])
    if issue.url:
        yield TextItem(issue.url, "detail")


def _reasons(reasons: list[str]) -> list[TextItem]:
    """The first reason, and as many more as fit in two lines."""
    fitting = sum(length <= LONGEST_REASONS for length in accumulate(len(reason) + 2 for reason in reasons))
    return [TextItem("; ".join(reasons[: max(1, fitting)]), "detail")] if reasons else []


def _percent(confidence: float) -> str:
    return f"{min(confidence, 0.99):.0%}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
