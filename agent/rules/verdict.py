"""The verdict: the first that holds, in the order that docs/triage.md gives."""

import re

from agent.investigate.evidence import Evidence
from agent.report.schema import Verdict
from servers.common.text.terms import terms
from servers.common.ticket_fields import SOLVED
from servers.git.schema import Location, Suspect
from servers.zendesk.schema import TicketHit

LIKELY = 0.4  # the confidence from which the summary names a location or a suspect
ENOUGH_TERMS = 10  # distinct ones that say something about this fault: a sentence or two

_GENERIC_TERMS = frozenset(
    terms(
        """able anything anymore app asap attached bad best broke broken bug button cannot cheers click crash dear didn
        doesn don email error everything fail fix get getting good got happen help hey hope idea iphone isn issue keep
        kind know let like look morning name need nothing now page problem properly really right screen screenshot see
        seem sent since site something sometimes soon sorry still stop sure system team thing today tried try unable
        urgent use using want way website well went won work wrong yesterday afternoon evening question request support
        bitte damen dringend fehler frage geehrte geht guten hallo herren hilfe nicht sehr tag und
        aide bonjour erreur madame merci monsieur pas problème ayuda buenas buenos días favor hola problema tardes
        ajuda boa bom dia erro não olá por tarde urgente お問い合わせ お世話になっております 不具合 質問"""
    )
)
_STEPS = re.compile(
    r"(?im)steps to repro|to reproduce|^\s*2[.)] |```|^>>> |\bwhen(ever)? (i|we|you) \w+|\b(wenn|sobald) (ich|wir|man) "
    r"|\b(quand|lorsque) (je|j['\u2019]|nous|on)|\b(cuando|quando) \w+|\b(al|ao) \w+[aei]r\b|[るすくむ]と[、,]|手順"
)


def decide(evidence: Evidence) -> Verdict:
    if evidence.kind != "bug":
        return "not_a_bug"
    if evidence.culprits and evidence.culprits.fixed_by:
        return "already_fixed"
    if why_regression(evidence):
        return "regression"
    if evidence.issues or earlier_duplicates(evidence) or known_problem(evidence):
        return "known_issue"
    return "new_bug" if _enough_to_go_on(evidence) else "needs_info"


def why_regression(evidence: Evidence) -> str | None:
    if evidence.versions.last_good:
        return f"It worked in {evidence.versions.last_good}, by the ticket."
    for issue in evidence.issues or []:
        if issue.substatus == "regressed":
            return f"Sentry shows that {issue.short_id} was resolved and has come back."
        suspect = likely_suspect(evidence)
        # Every issue has a first release. It marks a regression only if that release changed code that had worked.
        if suspect and suspect.in_window and issue.first_release:
            return f"Sentry first saw it in {issue.first_release}, which changed this code."
    if evidence.versions.first_bad and _enough_to_go_on(evidence):
        return f"It began with {evidence.versions.first_bad}, by the ticket."
    if evidence.versions.used_to_work and _enough_to_go_on(evidence):
        return "The ticket says that it used to work."
    return None


def earlier_duplicates(evidence: Evidence) -> list[TicketHit]:
    opened = evidence.ticket.created_at
    strong = [hit for hit in evidence.similar or [] if hit.strong]
    if "outage" in evidence.flags:  # outages read alike, and one that has ended is not this one
        strong = [hit for hit in strong if hit.status not in SOLVED]
    return [hit for hit in strong if not (opened and hit.created_at and hit.created_at > opened)]


def known_problem(evidence: Evidence) -> int | None:
    return next((link.ticket_id for link in evidence.ticket.links if link.relation == "problem"), None)


def likely_location(evidence: Evidence) -> Location | None:
    locations = evidence.located.locations if evidence.located else []
    return locations[0] if locations and locations[0].confidence >= LIKELY else None


def likely_suspect(evidence: Evidence) -> Suspect | None:
    suspects = evidence.culprits.suspects if evidence.culprits else []
    return suspects[0] if suspects and suspects[0].confidence >= LIKELY else None


def lacks_version(evidence: Evidence) -> bool:
    """True if nothing gives the customer's version, and the product has versions to give."""
    revisions = evidence.revisions
    if evidence.versions.current or any(each.chosen_by not in ("date", "default") for each in revisions):
        return False
    return not revisions or any(each.has_releases for each in revisions)


def has_steps(evidence: Evidence) -> bool:
    return bool(_STEPS.search(evidence.report_text))


def specific_terms(text: str) -> set[str]:
    return set(terms(text)) - _GENERIC_TERMS


def _enough_to_go_on(evidence: Evidence) -> bool:
    if evidence.errors or evidence.names_http_error:
        return True
    needed = ENOUGH_TERMS
    if likely_location(evidence):
        needed //= 2
    said = len(specific_terms(evidence.text_with_subject))
    return said >= needed or (said >= needed // 2 and has_steps(evidence))
