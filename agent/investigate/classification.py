"""Step: settle the ticket's kind, flags and language, from the customer's wording and from the facts found so far."""

import re
from dataclasses import replace
from typing import cast

from agent.classify.labels import FAULT_FLAGS, KINDS, UNSOLICITED
from agent.classify.model import WordingModel
from agent.classify.wording import read_wording
from agent.investigate.evidence import Evidence
from agent.report.schema import Kind

BUG_FROM = 0.35  # a missed bug costs more than a needless search
DECISIVE, SUGGESTIVE = 50.0, 2.0  # how many times a fact multiplies the odds of a kind

_TYPES: dict[str, Kind] = {"incident": "bug", "problem": "bug", "question": "question", "task": "other"}
_TAGS: dict[str, Kind] = {"bug": "bug", "feature": "feature", "feature_request": "feature", "question": "question"}
_SECURITY_TAGS = {"security", "vulnerability"}
_FORM_ANSWER = re.compile(
    r"(?im)^\W{0,6}(?:(?:issue|request|ticket) )?(?:type|category)\b(?:\W|</?b>){1,12}"
    r"(?:(?P<bug>bug|defect)|(?P<feature>feature|enhancement)|(?P<question>question|support|how.to))"
)


def classify(evidence: Evidence, model: WordingModel) -> None:
    # A ticket that an agent opened for a caller has only that agent's note to go by.
    comments = evidence.customer_comments or evidence.ticket.comments[:1]
    wording = read_wording(model, evidence.ticket.subject, [comment.text for comment in comments])
    if _shows_a_fault(evidence):
        wording = replace(wording, findings=[each for each in wording.findings if each.flag not in UNSOLICITED])
    evidence.wording = wording
    evidence.language = wording.language
    evidence.asks_to_close = wording.asks_to_close and bool(evidence.customer_comments)
    evidence.flags = _flags(evidence)
    evidence.kind = _kind(evidence)


def _shows_a_fault(evidence: Evidence) -> bool:
    return bool(evidence.issues) or any(error.frames for error in evidence.errors)


def _flags(evidence: Evidence) -> list[str]:
    flags = {*evidence.ticket.flags, *(flag for digest in evidence.attachments for flag in digest.flags)}
    flags |= {finding.flag for finding in evidence.wording.findings if finding.flag}
    if _SECURITY_TAGS.intersection(evidence.ticket.tags):
        flags = {"security_report", *flags.difference(UNSOLICITED)}
    return sorted(flags)


def _kind(evidence: Evidence) -> Kind:
    flags = set(evidence.flags)
    if flags & FAULT_FLAGS or _shows_a_fault(evidence):
        return "bug"
    if flags.intersection(UNSOLICITED):
        return "other"
    odds = dict(evidence.wording.kind_chances) or dict.fromkeys(KINDS, 1.0) | {"bug": 4.0}
    if flags & {"legal", "wrong_charge"}:
        odds["other"] += odds.pop("feature") + odds.pop("question")
    for kind, factor in _declared_kinds(evidence):
        odds[kind] = odds.get(kind, 0) * factor
    return "bug" if odds["bug"] >= BUG_FROM * sum(odds.values()) else max(odds, key=odds.__getitem__)


def _declared_kinds(evidence: Evidence) -> list[tuple[Kind, float]]:
    """What the ticket's own fields say. A form's default answer, such as the type "question", says little."""
    ticket = evidence.ticket
    tags = {tag.replace("-", "_") for tag in ticket.tags}
    declared = [(kind, DECISIVE) for tag, kind in _TAGS.items() if tag in tags]
    if kind := _TYPES.get(ticket.type or ""):
        declared.append((kind, DECISIVE if kind == "bug" else SUGGESTIVE))
    if answer := _FORM_ANSWER.search(evidence.report_text):
        declared.append((cast("Kind", answer.lastgroup), SUGGESTIVE if answer["bug"] else DECISIVE))
    if evidence.errors or evidence.names_http_error:
        declared.append(("bug", SUGGESTIVE))
    return declared
