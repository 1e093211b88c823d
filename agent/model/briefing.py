"""The first request: all the evidence that fits, so that a model can usually finish in one turn."""

import json
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from agent.guards import filters
from agent.investigate.evidence import Evidence
from agent.model.present import SHA_DIGITS, for_prompt
from agent.report.schema import Report
from servers.common.schema import Image, Result
from servers.common.text.strings import map_strings, shortened
from servers.git.schema import PossibleFix, Suspect
from servers.zendesk.schema import Ticket

OPENING_CHARACTERS = 16_000  # the prompt and the tool definitions take the rest of 24,000
EVIDENCE_CHARACTERS = 12_500  # for all but the code
LEAST_SUSPECT = 0.1  # a commit of lower confidence is not worth its line
MOST_IMAGES = 4
CUT = " [cut]"

_SHARES = {"ticket": 4}  # of the room, when it runs short; the others have 1
# Ever tighter limits to try on a section: the characters of a string, and the entries of a list.
_LIMITS = [(4000, 30), (3000, 20), (2200, 12), (1600, 10), (1200, 8), (900, 6), (600, 5), (400, 4), (250, 3), (150, 2)]


@cache
def prompt(name: str) -> str:
    return files(__package__).joinpath("prompts", f"{name}.md").read_text("utf-8")


def triage_opening(evidence: Evidence, report: Report, leads: str) -> str:
    """Only the fields named here are sent. The report also holds what no model may see, such as `resolution`."""
    first_pass = report.model_dump(include={"kind", "priority", "verdict", "flags", "owners", "sources_off", "gaps"})
    first_pass["failed"] = [problem.server for problem in report.problems]
    first_pass["unread"] = [each.name for each in report.unread]
    first_pass["same_fault_as"] = [each.id for each in report.similar_tickets if each.strong]
    similar = [f"#{each.id} ({each.status}) {each.subject}" for each in report.similar_tickets]
    revisions = [f"{each.repo} {each.name} (by {each.chosen_by})" for each in report.revisions]
    likely = [each for each in report.suspect_commits if each.confidence >= LEAST_SUSPECT]
    sections = {
        "ticket": _without(for_prompt(evidence.ticket), "errors", "url", "last_comment_id", "was_triaged"),
        "errors": _all_for_prompt(report.errors),
        "attachments": [_without(digest, "errors") for digest in _all_for_prompt(evidence.attachments)],
        "sentry_issues": [_without(issue, "error", "url") for issue in _all_for_prompt(report.sentry_issues)],
        "similar_tickets": map_strings(similar, filters.for_model),
        "customer_revision": map_strings(revisions, _as_code),
        "suspect_commits": list(map(_commit, likely)),
        "fixed_by": report.fixed_by and for_prompt(report.fixed_by, code=True),
        "possible_fixes": None if report.fixed_by else list(map(_commit, report.possible_fixes)),
        "first_pass": map_strings({name: value for name, value in first_pass.items() if value}, filters.for_model),
    }
    room = min(EVIDENCE_CHARACTERS, OPENING_CHARACTERS - len(json.dumps(leads, ensure_ascii=False)))
    fitted = _fitted({name: value for name, value in sections.items() if value}, room)
    return f"The evidence, as JSON:\n{fitted}\n\n{leads}".rstrip()


def ask_opening(request: str, tickets: Sequence[Ticket], unread: Sequence[str]) -> str:
    sections = {f"ticket {ticket.id}": for_prompt(ticket) for ticket in tickets}
    if unread:
        sections["unreadable"] = [filters.for_model(reason) for reason in unread]
    attached = f"\n\nThe tickets that it names, as JSON:\n{_fitted(sections, EVIDENCE_CHARACTERS)}" if sections else ""
    return f"Your colleague's request:\n{filters.for_model(request)}{attached}"


def screenshots(evidence: Evidence) -> list[Image]:
    return [digest.image for digest in evidence.attachments if digest.image][:MOST_IMAGES]


def _all_for_prompt(results: Iterable[Result]) -> list[Any]:
    return [for_prompt(result) for result in results]


def _commit(commit: Suspect | PossibleFix) -> str:
    release = f", in {commit.release}" if commit.release else ""
    return _as_code(f"{commit.sha[:SHA_DIGITS]} ({commit.confidence:.0%}{release}) {commit.subject}")


def _as_code(text: str) -> str:
    return filters.for_model(text, code=True)


def _without(value: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: item for name, item in value.items() if name not in names}


def _fitted(sections: dict[str, Any], room: int) -> str:
    """The sections as JSON, cut to fit. Small ones are placed first, so that the others get the room they leave."""
    shares = {name: _SHARES.get(name, 1) for name in sections}
    fitted = dict(sections)
    for name in sorted(sections, key=lambda name: _size(sections[name]) / shares[name]):
        allowed = room * shares[name] / sum(shares.values())
        for characters, entries in _LIMITS:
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
