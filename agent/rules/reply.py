"""The draft reply. It is built from fixed sentences and a release's name, so nothing private can reach it."""

from agent.investigate.evidence import Evidence
from agent.report.schema import Verdict
from agent.rules.verdict import has_steps

_OPENINGS = {
    "feature": "Thank you for the suggestion. We have passed it to our product team. If you can tell us more about "
    "what it would let you do, that will help them weigh it.",
    "question": "Thank you for your question. We are checking the details and will come back to you with an answer.",
    "other": "Thank you for getting in touch. We are passing your request to the team that handles it.",
    "regression": "Thank you for reporting this, and we are sorry for the trouble. It may have begun with a recent "
    "change. We are passing what we found to our engineers and will update you here.",
    "known_issue": "Thank you for reporting this, and we are sorry for the trouble. It matches a problem that we "
    "already know about. We are adding your report to it and will update you here.",
    "new_bug": "Thank you for reporting this, and we are sorry for the trouble. We are passing it to our engineers "
    "and will update you here.",
    "needs_info": "Thank you for letting us know, and we are sorry for the trouble.",
    "security": "Thank you for reporting this to us. We are passing it to our security team, who will follow up here. "
    "Please keep the details private while they investigate.",
}
_QUESTIONS = {
    "the version": "the version that you are running",
    "the steps": "the steps that lead to the problem, and what you expected to happen",
    "the error": "the exact error message or a log, if there is one",
    "the time": "when it last happened, with your time zone",
}
_ROTATE = (
    "One of the messages or files on this ticket holds what looks like a password or key. "
    "Please rotate it now, and leave credentials out of what you send us."
)


def draft_reply(evidence: Evidence, verdict: Verdict, flags: list[str]) -> str:
    paragraphs = ["Hello,", _opening(evidence, verdict, flags)]
    if missing := missing_details(evidence, verdict):
        questions = "\n".join(f"- {_QUESTIONS[each]}" for each in missing)
        paragraphs.append(f"To help us look into it, could you send:\n{questions}")
    if "leaked_credential" in flags:
        paragraphs.append(_ROTATE)
    return "\n\n".join(paragraphs)


def _opening(evidence: Evidence, verdict: Verdict, flags: list[str]) -> str:
    if evidence.culprits and (fix := evidence.culprits.fixed_by):
        if not fix.release:
            return "Thank you for reporting this. We have a fix, and will tell you as soon as it is released."
        return (
            f"Thank you for reporting this. It looks like a problem that we fixed in {fix.release}. "
            "Please upgrade to that version or a later one, and tell us if you still see it."
        )
    if "security_report" in flags:
        return _OPENINGS["security"]
    return _OPENINGS[evidence.kind if verdict == "not_a_bug" else verdict]


def missing_details(evidence: Evidence, verdict: Verdict) -> list[str]:
    if verdict in ("not_a_bug", "already_fixed"):
        return []
    revisions = evidence.located.revisions if evidence.located else []
    vague = verdict == "needs_info"
    lacking = {
        "the version": not evidence.versions.current and all(each.chosen_by == "default" for each in revisions),
        "the steps": vague or not (has_steps(evidence) or evidence.errors or verdict == "known_issue"),
        "the error": vague,
        "the time": vague,
    }
    return [detail for detail, is_missing in lacking.items() if is_missing]
