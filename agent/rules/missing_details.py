"""What the draft asks the customer for: only what this kind of ticket needs and does not give."""

import re

from agent.investigate.evidence import Evidence
from agent.report.schema import Report
from agent.rules.verdict import has_steps, lacks_version, specific_terms

DETAILED_TERMS = 15  # specific ones. Two or three full sentences have usually said what happened

_TIME = re.compile(
    r"(?i)\b\d{1,2}(?:[:h]\d\d| ?(?:[ap]m|uhr|h)\b)|\d時|今朝|昨[日夜]|本日|先ほど|\b(?:since|ago|today|yesterday"
    r"|this morning|last night|seit|heute|gestern|depuis|hier|aujourd|ce matin|desde|hoy|ayer|hoje|ontem)\b"
)
_CHARGE = re.compile(
    r"(?i)[$€£¥] ?\d|\d ?(?:[$€£円]|usd|eur|gbp|chf|brl|mxn|dollars|dólares|pounds|pesos|reais)|\b[a-z]{1,4}-?\d{4,}"
    r"|(?:invoice|receipt|order|rechnung|bestellung|facture|commande|factura|fatura|pedido|請求書|注文)\D{0,12}\d{3}"
)
_BROWSER = re.compile(r"(?i)(?<![a-z])(?:chrome|firefox|safari|edge)(?![a-z])")
_QUOTED_MESSAGE = re.compile(r'["“„«「][^"“”»」\n]{4,200}["“”»」]')


def missing_details(report: Report, evidence: Evidence) -> list[str]:
    """Keys of the `ask` table in replies/*.toml."""
    flags = set(report.flags) - evidence.wording.unsure_flags
    text = evidence.text_with_subject
    attached = bool(evidence.ticket.attachments)
    if evidence.asks_to_close or {"security_report", "legal", "spam", "auto_reply"}.intersection(report.flags):
        return []
    if "wrong_charge" in flags:
        return [] if attached or _CHARGE.search(text) else ["charge"]
    if report.verdict in ("not_a_bug", "already_fixed"):
        return []

    vague = report.verdict == "needs_info"
    # A misspelt label needs no version or steps, and a customer who is about to leave should not be given homework.
    if not vague and ("churn_risk" in flags or evidence.wording.surely("cosmetic")):
        return []
    described = bool(evidence.errors) or len(specific_terms(text)) >= DETAILED_TERMS or has_steps(evidence)
    shown = attached or bool(evidence.errors) or bool(_QUOTED_MESSAGE.search(text)) or evidence.names_http_error
    if "data_loss" in flags:
        lacking = {"records": not described, "time": not _TIME.search(text)}
    elif "outage" in flags:
        lacking = {"error": not shown, "time": not _TIME.search(text)}
    else:
        lacking = {
            "version": lacks_version(evidence) and not _BROWSER.search(text),
            "steps": vague or not (described or report.verdict == "known_issue"),
            "error": vague and not shown,
            "time": vague and not _TIME.search(text),
        }
    return [detail for detail, is_missing in lacking.items() if is_missing]
