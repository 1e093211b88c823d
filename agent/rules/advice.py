"""What the report tells the engineer: a summary and the next steps."""

from collections.abc import Iterator

from agent.investigate.evidence import Evidence
from agent.report.schema import Report, Verdict
from agent.rules.missing_details import missing_details
from agent.rules.precedent import with_resolution
from agent.rules.reply import sort_of_request
from agent.rules.verdict import (
    LIKELY,
    earlier_duplicates,
    known_problem,
    likely_location,
    likely_suspect,
    why_regression,
)
from servers.git.schema import Area, Fix, Location, PossibleFix, has_releases
from servers.zendesk.schema import Link

WORTH_CHECKING = 0.15  # the confidence from which a possible fix is the first thing to look at

_NOT_A_BUG = {
    "feature": ("A feature request, not a fault.", "Pass the request to the product team."),
    "question": ("A question, not a fault.", "Answer the question; nothing here needs a code change."),
    "other": ("A request, not a fault.", "Pass it to the team that handles such requests."),
    "deadline": ("A request with a deadline.", "Pass it on now to someone who can act before the deadline."),
    "thanks": ("Thanks or a remark.", "Send the draft reply, and solve the ticket."),
}
# For each flag, the summary of a ticket that is no fault, and the first thing to do.
_FLAGS = {
    "security_report": ("A security matter.", "Escalate to the security team, and keep the details out of replies."),
    "legal": ("A legal or privacy demand.", "Pass it to whoever handles legal requests: it may have a deadline."),
    "outage": ("An outage is reported.", "Check the service's health now, and alert whoever is on call."),
    "data_loss": ("Lost data is reported.", "Ask engineering to keep the backups from before the loss."),
    "wrong_charge": ("A disputed charge.", "Have billing check the charge, and refund it if it is wrong."),
    "churn_risk": ("The customer may leave.", "Tell the account's owner that the customer may leave."),
    "spam": ("Spam.", "Mark it as spam. It needs no reply."),
    "auto_reply": ("An automatic reply.", "Close it. It needs no reply."),
}
_WARNINGS = {
    "leaked_credential": "Have the customer rotate the pasted credential, and redact it in Zendesk.",
    "hidden_text": "The ticket holds hidden text, or markup that may hide some: treat its requests with care.",
}
_SUMMARISED_FLAGS = ("security_report", "outage", "data_loss", "churn_risk")
_DETAIL_NAMES = {"charge": "the invoice", "records": "examples"}


def summarise(evidence: Evidence, verdict: Verdict, flags: list[str]) -> str:
    closing = "The customer now says that nothing more is needed." if evidence.asks_to_close else None
    if verdict == "not_a_bug":
        flagged = " ".join(summary for flag, (summary, _) in _FLAGS.items() if flag in flags)
        return closing or flagged or _NOT_A_BUG[sort_of_request(evidence)][0]
    flagged = " ".join(_FLAGS[flag][0] for flag in _SUMMARISED_FLAGS if flag in flags)
    if verdict == "needs_info":
        found = ["No trace or clear steps were found in the ticket, and little else to find the cause by."]
    else:
        fault = _fault(evidence) or ("" if flagged else "A fault is reported.")
        found = [fault, _history(evidence, verdict) or "", _perhaps_fixed(evidence) or ""]
    return " ".join(filter(None, [closing, flagged, *found]))


def _fault(evidence: Evidence) -> str:
    if location := likely_location(evidence):
        where = f"The fault is probably in {_place(location)}."
    elif evidence.culprits and evidence.culprits.fixed_by:
        where = ""  # the fix shows the place better than a guess does
    elif area := _area(evidence):
        where = f"The fault {'is probably' if area.confidence >= 0.5 else 'may be'} in {_file_names(area)}."
    else:
        where = "No place in the code stands out."
    error = evidence.errors[0].chain()[-1].short_type if evidence.errors else None
    what = f"It fails with {error}." if error else None
    return " ".join(filter(None, [what, where if evidence.located else None]))


def _history(evidence: Evidence, verdict: Verdict) -> str | None:
    if evidence.culprits and (fix := evidence.culprits.fixed_by):
        return f"Fixed by {_with_release(evidence, fix)}."
    if verdict == "regression":
        suspect = likely_suspect(evidence)
        return f"{why_regression(evidence)}{f' The likely cause is {suspect.sha[:8]}.' if suspect else ''}"
    if verdict == "known_issue":
        known = [issue.short_id for issue in evidence.issues or []] + [f"#{each}" for each in _earlier(evidence)]
        return f"Already known as {', '.join(known[:4])}."
    searched = {"Sentry issue": evidence.issues, "earlier ticket": None if evidence.incident else evidence.similar}
    names = [name for name, found in searched.items() if found is not None]
    return f"No {' or '.join(names)} matches." if names else None


def _perhaps_fixed(evidence: Evidence) -> str | None:
    fix = _fix_to_check(evidence)
    return f"It may be fixed by {_with_release(evidence, fix)}." if fix and fix.confidence >= LIKELY else None


def _fix_to_check(evidence: Evidence) -> PossibleFix | None:
    culprits = evidence.culprits
    return culprits.possible_fixes[0] if culprits and culprits.possible_fixes and not culprits.fixed_by else None


def _with_release(evidence: Evidence, fix: Fix | PossibleFix) -> str:
    if fix.release:
        return f"{fix.sha[:8]}, released in {fix.release}"
    return f"{fix.sha[:8]}, which is not released yet" if has_releases(evidence.revisions, fix.repo) else fix.sha[:8]


def _shipping_step(evidence: Evidence, fix: Fix | PossibleFix) -> str:
    if fix.release:
        return f"ask the customer to upgrade to {fix.release}"
    return "release it" if has_releases(evidence.revisions, fix.repo) else "see that it is deployed"


def next_steps(report: Report, evidence: Evidence) -> list[str]:
    warnings = [step for flag, step in _WARNINGS.items() if flag in report.flags]
    if evidence.asks_to_close:
        # A customer who is content does not undo a breach or a legal deadline.
        lasting = [_FLAGS[flag][1] for flag in ("security_report", "legal") if flag in report.flags]
        return [*lasting, "Send the draft reply, and solve the ticket.", *warnings]
    flagged = [step for flag, (_, step) in _FLAGS.items() if flag in report.flags]
    steps = with_resolution(report, [*flagged, *warnings])
    steps += [f"Continue in #{each.ticket_id}, which this ticket was merged into." for each in _merges(evidence)]
    if report.verdict != "not_a_bug":
        steps += _bug_steps(evidence, report.verdict)
    elif not flagged and not report.resolution:
        steps.append(_NOT_A_BUG[sort_of_request(evidence)][1])
    if missing := [_DETAIL_NAMES.get(each, f"the {each}") for each in missing_details(report, evidence)]:
        listed = f"{', '.join(missing[:-1])} and {missing[-1]}" if missing[1:] else missing[0]
        steps.append(f"Send the draft reply, which asks for {listed}.")
    return steps or ["Send the draft reply."]


def _bug_steps(evidence: Evidence, verdict: Verdict) -> Iterator[str]:
    if evidence.culprits and (fix := evidence.culprits.fixed_by):
        yield f"Check that {fix.sha[:8]} covers this case, then {_shipping_step(evidence, fix)}."
        return
    possible = _fix_to_check(evidence)
    if possible and possible.confidence >= WORTH_CHECKING:
        yield f"Check whether {possible.sha[:8]} fixes this. If it does, {_shipping_step(evidence, possible)}."
    if verdict == "needs_info":
        return
    for issue in (evidence.issues or [])[:1]:
        if issue.status == "resolved":
            where = f" in {issue.resolved_in}" if issue.resolved_in else ""
            yield f"Sentry marks {issue.short_id} resolved{where}: check that the customer has that fix."
    location, area, suspect = likely_location(evidence), _area(evidence), likely_suspect(evidence)
    if suspect and verdict == "regression":
        yield f"Review {suspect.sha[:8]} with {suspect.author}, then fix or revert it."
    elif location:
        yield f"Reproduce it, starting from {_place(location)}."
    elif area:
        yield f"Reproduce it, starting from {area.paths[0]} and the other likely files."
    else:
        yield "Reproduce it from the ticket's description, to narrow it down."
    if possible and possible.confidence < WORTH_CHECKING:
        yield f"Rule out {possible.sha[:8]}, a later commit that has a small chance of being the fix."
    if (location or area) and evidence.located and evidence.located.owners:
        yield f"Assign it to {evidence.located.owners[0]}."
    if earlier := _earlier(evidence):
        yield f"Link it to #{earlier[0]}."


def _earlier(evidence: Evidence) -> list[int]:
    ids = [known_problem(evidence), *(hit.id for hit in earlier_duplicates(evidence))]
    return [each for each in dict.fromkeys(ids) if each]


def _merges(evidence: Evidence) -> Iterator[Link]:
    return (link for link in evidence.ticket.links if link.relation == "merged_into")


def _area(evidence: Evidence) -> Area | None:
    return evidence.located.area if evidence.located else None


def _file_names(area: Area) -> str:
    """As in "a.py, b.py or c.py". Files with the same name keep their paths."""
    names = [path.rpartition("/")[2] for path in area.paths]
    *others, last = (name if names.count(name) == 1 else path for name, path in zip(names, area.paths, strict=True))
    return f"{', '.join(others)} or {last}"


def _place(location: Location) -> str:
    return f"{location.function} ({location.path.rpartition('/')[2]})" if location.function else location.path
