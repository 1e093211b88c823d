"""Recognises a report of a vulnerability."""

from agent.investigate.cues import Cues
from agent.investigate.evidence import Evidence

_PATTERNS = (
    r"vulnerab|\bcve-\d{4}-|security (issue|hole|flaw|bug|report|incident|problem|risk)|responsible disclosure",
    r"\b(sql|command|code|template|header|prompt|ldap) injection|\b(xss|ssrf|rce|idor|xxe)\b|cross.site scripting",
    r"remote code exec|privilege escalation|(path|directory) traversal|account takeover|data (breach|leak)",
    r"\b(auth\w*|login|2fa|mfa|permissions?|csrf) bypass|bypass(es|ed|ing)? (the )?(auth|login|2fa|mfa|permission)",
    r"unauthori[sz]ed access|\b(was|been|got) (hacked|compromised)",
    r"\b(can see|sees|can (view|read|access|download|open)|shows?|showed) (an)?other (customer|tenant|compan|organi)",
)
_VULNERABILITY = Cues([(True, pattern) for pattern in _PATTERNS])


def reports_vulnerability(evidence: Evidence) -> bool:
    ticket = evidence.ticket
    tagged = not {"security", "vulnerability"}.isdisjoint(ticket.tags)
    return tagged or any(_VULNERABILITY.found_in(f"{ticket.subject}\n{evidence.report_text}"))
