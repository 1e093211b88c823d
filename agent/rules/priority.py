"""Priority, from the ticket's own field, the impact that it states and Sentry's counts. Each raise has a reason."""

from typing import get_args

from agent.investigate.cues import Cues
from agent.investigate.evidence import Evidence
from agent.report.schema import Priority

LEVELS: tuple[Priority, ...] = get_args(Priority)
MANY_USERS, VERY_MANY_USERS = 50, 1000

Reason = tuple[Priority, str]
_NOT = r"(not|n't|no) (very |really |that |super |at all )?"
_IMPACT: Cues[Reason] = Cues(
    [
        (
            ("urgent", "reports an outage"),
            r"\b(prod|production|site|service|app|system|platform|api|everything|checkout) (is |are |went |has been )?"
            r"(completely |totally |still )?down\b|\b(total|complete|full|major|production) outage|\bsev ?[01]\b"
            r"|\b(nobody|no one|none of our \w+) can (log|sign|pay|check|use|access|work)",
        ),
        (
            ("urgent", "reports lost or corrupted data"),
            r"\bdata (loss|corruption)|\b(lost|losing|corrupt(s|ed|ing)|wiped) (all )?(of )?(our |my |the )?"
            r"(customer )?(data|records)\b|\b(data|records) (is|are|was|were|got) (lost|gone|corrupted|wiped)",
        ),
        (
            ("high", "says that customers are charged wrongly"),
            r"\b(charged|billed) twice|\bdouble.(charg|bill)|\b(over|under)(charg|bill)|\blosing (money|revenue|sales)",
        ),
        (
            ("high", "says that work is blocked"),
            r"\b(is|are|we're|am|i'm|it's) (completely |totally )?block(ed|ing)\b|\b(this|it|which) blocks\b"
            r"|\ba blocker\b|\bno workaround|\b(can't|cannot|unable to) (log ?in|sign in|work\b|pay|bill|invoice)",
        ),
        (("high", "says that many people are affected"), r"\b(all|every one) (of )?(our|my) (users|customers|staff)"),
        (("high", "names a deadline"), r"\bdeadline\b|\bgo(ing)?.live\b|\b(month|quarter|year).end\b|close our books"),
    ]
)
_CALM = Cues([(True, rf"{_NOT}(urgent|a blocker|blocking|rush|hurry|a big deal)|\blow priority|\bcosmetic\b|\btypo\b")])
_URGENT = Cues([(True, r"\burgent(ly)?\b|\basap\b|\bemergency\b")])


def prioritise(evidence: Evidence, flags: list[str]) -> tuple[Priority, list[str]]:
    """The highest level that any reason supports, and the reasons for it, weightiest first."""
    reasons = [*_from_flags(flags), *_from_sentry(evidence), *_from_wording(evidence)]
    for level in LEVELS:
        # "normal" is what a ticket has when nobody chose, so it is no reason to raise one.
        if level == evidence.ticket.priority != "normal":
            reasons.append((level, f"the ticket is marked {level}"))
    if not reasons:
        reasons = [("low", "a feature request") if evidence.kind == "feature" else ("normal", "no impact is stated")]
    reasons.sort(key=lambda reason: -LEVELS.index(reason[0]))
    top = reasons[0][0]
    return top, [why for level, why in reasons if level != "low" or top == "low"]


def _from_flags(flags: list[str]) -> list[Reason]:
    meanings = {"security_report": "reports a vulnerability", "leaked_credential": "a credential was pasted"}
    return [("high", why) for flag, why in meanings.items() if flag in flags]


def _from_sentry(evidence: Evidence) -> list[Reason]:
    reasons: list[Reason] = []
    for issue in evidence.issues or []:
        if issue.users >= MANY_USERS and issue.status != "resolved":
            level: Priority = "urgent" if issue.users >= VERY_MANY_USERS else "high"
            reasons.append((level, f"{issue.users:,} users affected in Sentry"))
    return reasons[:1]


def _from_wording(evidence: Evidence) -> list[Reason]:
    text = f"{evidence.ticket.subject}\n{evidence.report_text}"
    reasons = _IMPACT.found_in(text) if evidence.kind == "bug" else []
    if _CALM.found_in(text):
        return [*reasons, ("low", "the customer calls it minor")]
    if _URGENT.found_in(text) and evidence.kind != "feature":
        return [*reasons, ("high", "the customer calls it urgent")]
    return reasons
