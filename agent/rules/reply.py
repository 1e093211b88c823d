"""The draft reply: fixed sentences, the customer's own words and a release's name, so nothing private can reach it."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from agent.investigate.evidence import Evidence
from agent.report.schema import Report
from agent.rules.missing_details import missing_details
from agent.rules.team import Team
from agent.rules.verdict import specific_terms
from servers.common.text.terms import terms

LANGUAGES = ("en", "de", "fr", "es", "pt", "ja")
LONGEST_TOPIC = 110
LEAST_TOPIC_TERMS = 2

# A reply to one of these replaces the verdict's, since that would miss the point.
_SENSITIVE_FLAGS = ("security_report", "legal", "wrong_charge")
_URGENT_FLAGS = ("data_loss", "outage")
_CALM_BODIES = ("regression", "known_issue", "new_bug", "needs_info", "question", "other")  # they show no urgency
# Beside the generic terms of any ticket, those of a subject that names no problem.
_VAGUE_TERMS = frozenset(
    terms(
        """minor small little quick short note courtesy heads fyi feedback hi follow
        kleine kurze idee eine mal wieder schon petit petite souci idée une comme ça de encore
        duda consulta otra vez les pasa todos el la una dúvida pergunta uma"""
    )
)
_MAIL_PREFIX = re.compile(
    r"(?i)^(?:\s*(?:(?:re|fwd?|aw|wg|tr|rv|res|enc|urgent|dringend|urgente)\s*[:!]+|\[[^\]]{1,30}\]))+"
)
_GREETING = re.compile(
    r"(?i)^\s*(?:hi|hello|hey|dear|good|hallo|guten|liebe[rs]?|bonjour|bonsoir|salut|hola|buen[oa]s|olá|oi|bom|boa)"
    r"(?: \w+){0,2}, *"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b\d\.)(?<!\b\d\d\.)\s+|(?<=[\u3002\uff01\uff1f])|\n")
# Placeholders, addresses and markup. A stranger's link must not come back in our name.
_NOT_QUOTABLE = re.compile(r"[\[\]{}<>@`]|://|\w\.[a-z]{2,}\b")


def draft_reply(report: Report, evidence: Evidence, team: Team | None = None) -> str:
    """Without the signature. It is empty for a ticket that should get no reply."""
    if {"spam", "auto_reply"} & set(report.flags):
        return ""
    language = report.language or "en"
    wording = _wording(language if language in LANGUAGES else "en")
    release = report.fixed_by.release if report.fixed_by else None
    values = {"topic": _topic(evidence), "release": release}
    # A doubt is enough to alert the team, but not to tell a customer that they have been breached or lost data.
    sure_flags = set(report.flags) - evidence.wording.unsure_flags
    situation = _situation(report, evidence, sure_flags)

    own = (team.replies.get(language) or {}) if team else {}
    if text := _team_reply({str(name): text for name, text in own.items()}, situation, report, values):
        paragraphs = [text]
    elif situation == "closing":
        paragraphs = [wording["greeting"], wording["body"]["closing"]]
    else:
        sentences = [wording["thanks_about" if values["topic"] else "thanks"], wording["body"][situation]]
        if "churn_risk" in sure_flags and situation != "legal":
            sentences.append(wording["churn_risk"])
        elif (
            situation in _CALM_BODIES and report.priority != "normal" and evidence.wording.surely("blocked", "deadline")
        ):
            sentences.append(wording["pressing"])
        paragraphs = [wording["greeting"], _filled(("" if language == "ja" else " ").join(sentences), values)]
        if missing := missing_details(report, evidence):
            paragraphs.append("\n- ".join([wording["please_send"], *(wording["ask"][each] for each in missing)]))
    if "leaked_credential" in report.flags:
        paragraphs.append(wording["leaked_credential"])
    return "\n\n".join(paragraphs)


def _situation(report: Report, evidence: Evidence, flags: set[str]) -> str:
    """The key of the reply's body, in replies/*.toml."""
    if evidence.asks_to_close:
        return "closing"
    if flag := next((flag for flag in _SENSITIVE_FLAGS if flag in flags), None):
        return flag
    if report.fixed_by:
        return "already_fixed" if report.fixed_by.release else "fix_unreleased"
    if flag := next((flag for flag in _URGENT_FLAGS if flag in flags), None):
        return flag
    if report.verdict != "not_a_bug":
        return report.verdict
    return "thanks" if report.kind == "other" and sort_of_request(evidence) == "thanks" else report.kind


def sort_of_request(evidence: Evidence) -> str:
    """The kind of a ticket that is no fault or, for one of the kind "other", something more exact."""
    if evidence.kind != "other":
        return evidence.kind
    return next((name for name in ("deadline", "thanks") if evidence.wording.surely(name)), "other")


def _team_reply(replies: dict[str, str], situation: str, report: Report, values: dict[str, str | None]) -> str | None:
    names = [situation] if situation in (*_SENSITIVE_FLAGS, "closing") else [situation, report.verdict]
    if situation == "thanks":
        names.insert(1, "other")
    for text in filter(None, map(replies.get, names)):
        if all(value or f"{{{name}}}" not in text for name, value in values.items()):
            return _filled(text, values)
    return None


def _filled(text: str, values: dict[str, str | None]) -> str:
    return re.sub(r"\{(topic|release)\}", lambda found: values[found[1]] or "", text)


def _topic(evidence: Evidence) -> str | None:
    """The subject or, if that says too little, the first sentence of the customer's that says more."""
    ticket = evidence.ticket
    opening = [each.text[:1000] for each in ticket.comments[:1] if not each.private]
    if not opening and ticket.comments:  # an agent opened it privately, so the subject may be private too
        return None
    subject = _MAIL_PREFIX.sub("", ticket.subject)
    # A subject is written to be a title, so a thin one still reads better than a sentence does.
    choices = [(subject, 1 if len(subject.split()) > 1 else LEAST_TOPIC_TERMS)]
    choices += [(_GREETING.sub("", each), LEAST_TOPIC_TERMS) for each in _SENTENCE_END.split("".join(opening))[:4]]
    for text, least_terms in choices:
        text = text.strip().rstrip(".!\u3002")
        quotable = len(text) <= LONGEST_TOPIC and not _NOT_QUOTABLE.search(text) and not text.endswith((",", ":"))
        if quotable and len(specific_terms(text) - _VAGUE_TERMS) >= least_terms:
            return text
    return None


@cache
def _wording(language: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("replies", f"{language}.toml").read_text("utf-8"))
