"""Applies the team's file to a report."""

import re
from fnmatch import fnmatchcase

from agent.investigate.evidence import Evidence
from agent.report.schema import Group, Report
from agent.rules.reply import draft_reply
from agent.rules.team import Team, When
from servers.common.text.clean import visible
from servers.common.ticket_fields import PRIORITIES


def with_team(report: Report, by_rules: Report, evidence: Evidence, team: Team) -> Report:
    """Conditions are tested on `by_rules`, the report before any model, so that a model chooses no group or tag."""
    report = report.model_copy()
    matching = [rule for rule in team.rules if _holds(rule.when, by_rules, evidence)]
    for rule in matching:
        if rule.priority and PRIORITIES.index(rule.priority) > PRIORITIES.index(report.priority):
            # The reasons for a low priority would contradict the new one.
            earlier = [] if report.priority == "low" else report.priority_reasons
            report.priority, report.priority_reasons = rule.priority, [f"the team's rule for {rule.when}", *earlier]
    if routing := next((rule for rule in matching if rule.group), None):
        report.group = _group(routing.group or "", routing.when)
    report.tags = list(dict.fromkeys(tag for rule in matching for tag in rule.tags))

    if report.draft_reply == draft_reply(report, evidence):  # otherwise a model wrote it
        report.draft_reply = draft_reply(report, evidence, team)
    if report.draft_reply and team.signature.strip():
        report.draft_reply += f"\n\n{team.signature.strip()}"
    return report


def _group(name_or_id: str, when: When) -> Group:
    known_id = name_or_id if name_or_id.isdecimal() else None
    return Group(id=known_id, name=name_or_id, confidence=1, reasons=[f"the team's rule for {when}"])


def _holds(when: When, report: Report, evidence: Evidence) -> bool:
    ticket = evidence.ticket
    paths = [each.path for each in report.locations[:1] if report.is_workable_bug]
    checks = (
        (when.tag, lambda tag: _among(tag, ticket.tags)),
        (when.text, lambda phrase: _has_phrase(evidence.text_with_subject, phrase)),
        (when.kind, lambda kind: kind == report.kind),
        (when.flag, lambda flag: flag in report.flags),
        (when.verdict, lambda verdict: verdict == report.verdict),
        (when.organization, lambda name: _among(name, [ticket.organization or "", str(ticket.organization_id or "")])),
        (when.owner, lambda owner: report.is_workable_bug and _among(owner, report.owners)),
        (when.path, lambda pattern: any(_matches(path, pattern) for path in paths)),
    )
    return all(any(map(holds, values)) for values, holds in checks if values)


def _folded(text: str) -> str:
    return " ".join(visible(text).casefold().replace("\u2019", "'").split())


def _among(wanted: str, values: list[str]) -> bool:
    return _folded(wanted).removeprefix("@") in {_folded(value).removeprefix("@") for value in values}


def _has_phrase(text: str, phrase: str) -> bool:
    """The phrase must begin a word: "refund" is in "refunds", but "sso" is not in "lesson"."""
    word_start = "(?<![a-z0-9])" if phrase.isascii() else ""
    return bool(re.search(word_start + re.escape(_folded(phrase)), _folded(text)))


def _matches(path: str, pattern: str) -> bool:
    """A pattern names a file or any folder above it. With no slash before its end, it matches at any depth."""
    pattern = pattern.replace("\\", "/").removeprefix("./").rstrip("/")
    if "/" not in pattern:
        pattern = f"*/{pattern}"
    pattern = pattern.replace("**/", "*")
    pattern = pattern if pattern.startswith(("/", "*")) else f"/{pattern}"
    return fnmatchcase(f"/{path}", pattern) or fnmatchcase(f"/{path}", f"{pattern}/*")
