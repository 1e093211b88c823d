"""The first request: all the evidence that fits, so that a model can usually finish in one turn."""

import json
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from agent.guards import filters
from agent.investigate.evidence import Evidence
from agent.model.present import for_prompt
from agent.report.schema import Report
from servers.common.schema import Image, Result
from servers.common.text.strings import map_strings, shortened
from servers.git.schema import CommitDetail
from servers.zendesk.schema import Ticket

# The prompt and the tool definitions take the rest of 24,000 characters.
EVIDENCE_CHARACTERS = 12_500
MOST_IMAGES = 4
MOST_WITH_CODE = 3
CUT = " [cut]"

_SHARES = {"ticket": 4, "locations": 4, "top_suspect_diff": 3}  # of the room, when it runs short; the others have 1
# Ever tighter limits to try on a section: the characters of a string, and the entries of a list.
_STEPS = [(4000, 30), (3000, 20), (2200, 12), (1600, 10), (1200, 8), (900, 6), (600, 5), (400, 4), (250, 3), (150, 2)]


@cache
def prompt(name: str) -> str:
    return files(__package__).joinpath("prompts", f"{name}.md").read_text("utf-8")


def triage_opening(evidence: Evidence, report: Report, diff: CommitDetail | None) -> str:
    first_pass = report.model_dump(include={"kind", "priority", "verdict", "flags", "owners", "sources_off", "gaps"})
    first_pass["failed"] = [problem.server for problem in report.problems]
    first_pass["unread"] = [each.name for each in report.unread]
    ticket = for_prompt(evidence.ticket)
    ticket.pop("errors", None)
    locations = _each(report.locations, code=True)
    for location in locations[MOST_WITH_CODE:]:
        location.pop("code", None)
        location.pop("reasons", None)
    similar = [{"id": each.id, "subject": each.subject, "status": each.status} for each in report.similar_tickets]
    first_pass["same_fault_as"] = [each.id for each in report.similar_tickets if each.strong]
    sections = {
        "ticket": ticket,
        "errors": _each(report.errors),
        "attachments": [_without(digest, "errors") for digest in _each(evidence.attachments)],
        "sentry_issues": [_without(issue, "error", "url") for issue in _each(report.sentry_issues)],
        "similar_tickets": map_strings(similar, filters.for_model),
        "customer_revision": _each(report.revisions, code=True),
        "locations": locations,
        "suspect_commits": _each(report.suspect_commits, code=True),
        "top_suspect_diff": diff and _without(for_prompt(diff, code=True), "repo", "subject", "author", "date"),
        "fixed_by": report.fixed_by and for_prompt(report.fixed_by, code=True),
        "possible_fixes": None if report.fixed_by else _each(report.possible_fixes, code=True),
        "first_pass": map_strings({name: value for name, value in first_pass.items() if value}, filters.for_model),
    }
    return "The evidence, as JSON:\n" + _fitted({name: value for name, value in sections.items() if value})


def ask_opening(request: str, tickets: Sequence[Ticket], unread: Sequence[str]) -> str:
    sections = {f"ticket {ticket.id}": for_prompt(ticket) for ticket in tickets}
    if unread:
        sections["unreadable"] = [filters.for_model(reason) for reason in unread]
    attached = f"\n\nThe tickets that it names, as JSON:\n{_fitted(sections)}" if sections else ""
    return f"Your colleague's request:\n{filters.for_model(request)}{attached}"


def screenshots(evidence: Evidence) -> list[Image]:
    return [digest.image for digest in evidence.attachments if digest.image][:MOST_IMAGES]


def _each(results: Iterable[Result], *, code: bool = False) -> list[Any]:
    return [for_prompt(result, code=code) for result in results]


def _without(value: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: item for name, item in value.items() if name not in names}


def _fitted(sections: dict[str, Any]) -> str:
    """The sections as JSON, cut to fit. Small ones are placed first, so that the others get the room they leave."""
    shares = {name: _SHARES.get(name, 1) for name in sections}
    room, fitted = EVIDENCE_CHARACTERS, dict(sections)
    for name in sorted(sections, key=lambda name: _size(sections[name]) / shares[name]):
        allowed = room * shares[name] / sum(shares.values())
        for characters, entries in _STEPS:
            if _size(fitted[name]) <= allowed:
                break
            fitted[name] = _clipped(sections[name], characters, entries)
        room -= _size(fitted[name]) + len(name)
        del shares[name]
    return filters.compact(fitted)


def _size(value: Any) -> int:
    """Its length in the request, where it is escaped a second time."""
    return len(json.dumps(filters.compact(value), ensure_ascii=False))


def _clipped(value: Any, characters: int, entries: int, name: str = "") -> Any:
    match value:
        case str() if len(value) > characters:
            return shortened(value, characters + len(CUT), CUT)
        case list() if len(value) > entries:
            newest = entries // 2 if name == "comments" else 0  # a thread's end matters as much as its start
            kept = [*value[: entries - newest], f"{len(value) - entries} more{CUT}", *value[len(value) - newest :]]
            return [_clipped(item, characters, entries) for item in kept]
        case list():
            return [_clipped(item, characters, entries) for item in value]
        case dict():
            return {key: _clipped(item, characters, entries, key) for key, item in value.items()}
    return value
