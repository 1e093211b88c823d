"""What the model tells apart. A ticket is in one situation, so its priority and its flag cannot disagree."""

from typing import NamedTuple, get_args

from agent.report.schema import Kind
from servers.common.ticket_fields import Priority


class Situation(NamedTuple):
    priority: Priority
    flag: str | None
    description: str  # completes "reads as ..."


SITUATIONS = {
    "outage": Situation("urgent", "outage", "an outage"),
    "data_loss": Situation("urgent", "data_loss", "lost or corrupted data"),
    "breach": Situation("urgent", "security_report", "exposed data or an account takeover"),
    "vulnerability": Situation("high", "security_report", "a vulnerability"),
    "legal": Situation("high", "legal", "a legal demand"),
    "wrong_charge": Situation("high", "wrong_charge", "a wrong charge"),
    "churn_risk": Situation("high", "churn_risk", "a threat to leave"),
    "blocked": Situation("high", None, "blocked work"),
    "deadline": Situation("high", None, "a request with a deadline"),
    "bug": Situation("normal", None, "an ordinary fault"),
    "question": Situation("normal", None, "a question"),
    "feature": Situation("normal", None, "a feature request"),
    "request": Situation("normal", None, "a routine request"),
    "cosmetic": Situation("low", None, "a minor fault"),
    "idea": Situation("low", None, "a suggestion"),
    "thanks": Situation("low", None, "thanks or a remark"),
    "resolved": Situation("low", None, "resolved"),
    "auto_reply": Situation("low", "auto_reply", "an automatic reply"),
    "spam": Situation("low", "spam", "spam"),
}
SERIOUS = tuple(name for name, each in SITUATIONS.items() if each.priority in ("high", "urgent"))
MINOR = tuple(name for name, each in SITUATIONS.items() if each.priority == "low")
UNSOLICITED = ("auto_reply", "spam")
FAULT_FLAGS = frozenset({"outage", "data_loss", "security_report"})  # these make a ticket a bug

KINDS: tuple[Kind, ...] = get_args(Kind)
OTHER_LANGUAGE = "und"  # ISO 639-2 for "undetermined"
LANGUAGES = ("en", "de", "fr", "es", "pt", "ja", OTHER_LANGUAGE)

# The columns of the weights, in order. The chances within each group add up to 1.
LABEL_GROUPS: tuple[tuple[str, ...], ...] = (tuple(SITUATIONS), KINDS, LANGUAGES)
