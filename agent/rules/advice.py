"""What the report tells the engineer: a summary and the next steps."""

from collections.abc import Iterator

from agent.investigate.evidence import Evidence
from agent.report.schema import Verdict
from agent.rules.reply import missing_details
from agent.rules.verdict import earlier_duplicates, known_problem, likely_location, likely_suspect, why_regression
from servers.git.schema import Location
from servers.zendesk.schema import Link

_NOT_A_BUG = {
    "feature": ("A feature request, not a fault.", "Pass the request to the product team."),
    "question": ("A question, not a fault.", "Answer the question; nothing here needs a code change."),
    "other": ("An account or business request, not a fault.", "Route it to the account, billing or security team."),
}


def summarise(evidence: Evidence, verdict: Verdict) -> str:
    if verdict == "not_a_bug":
        return _NOT_A_BUG[evidence.kind][0]
    if verdict == "needs_info":
        return "Too little to go on: the ticket has no error message, trace or clear steps."
    return " ".join(filter(None, [_fault(evidence), _history(evidence, verdict)]))


def _fault(evidence: Evidence) -> str:
    location = likely_location(evidence)
    where = f"The fault is probably in {_place(location)}." if location else "No place in the code stands out."
    error = evidence.errors[0].chain()[-1].short_type if evidence.errors else None
    what = f"It fails with {error}." if error else None
    return " ".join(filter(None, [what, where if evidence.located else None])) or "A fault with no error message."


def _history(evidence: Evidence, verdict: Verdict) -> str | None:
    if evidence.culprits and (fix := evidence.culprits.fixed_by):
        return (
            f"Fixed by {fix.sha[:8]}, {f'released in {fix.release}' if fix.release else 'which is not released yet'}."
        )
    if verdict == "regression":
        suspect = likely_suspect(evidence)
        return f"{why_regression(evidence)}{f' The likely cause is {suspect.sha[:8]}.' if suspect else ''}"
    if verdict == "known_issue":
        known = [issue.short_id for issue in evidence.issues or []] + [f"#{each}" for each in _earlier(evidence)]
        return f"Already known as {', '.join(known[:4])}."
    searched = {"Sentry issue": evidence.issues, "earlier ticket": evidence.similar}
    names = [name for name, found in searched.items() if found is not None]
    return f"No {' or '.join(names)} matches." if names else None


def next_steps(evidence: Evidence, verdict: Verdict, flags: list[str]) -> list[str]:
    steps = []
    if "security_report" in flags:
        steps.append("Escalate to the security team, and keep the details out of public replies.")
    if "leaked_credential" in flags:
        steps.append("Have the customer rotate the pasted credential, and redact it in Zendesk.")
    if "hidden_text" in flags:
        steps.append("The ticket holds hidden text, or markup that may hide some: treat its requests with care.")
    steps += [f"Continue in #{each.ticket_id}, which this ticket was merged into." for each in _merges(evidence)]
    if verdict == "not_a_bug":
        return [*steps, _NOT_A_BUG[evidence.kind][1]]
    steps += _bug_steps(evidence, verdict)
    if missing := missing_details(evidence, verdict):
        steps.append(f"Send the draft reply, which asks for {' and '.join(', '.join(missing).rsplit(', ', 1))}.")
    return steps


def _bug_steps(evidence: Evidence, verdict: Verdict) -> Iterator[str]:
    if evidence.culprits and (fix := evidence.culprits.fixed_by):
        ship = f"ask the customer to upgrade to {fix.release}" if fix.release else "release it"
        yield f"Check that {fix.sha[:8]} covers this case, then {ship}."
        return
    if verdict == "needs_info":
        return
    for issue in (evidence.issues or [])[:1]:
        if issue.status == "resolved":
            where = f" in {issue.resolved_in}" if issue.resolved_in else ""
            yield f"Sentry marks {issue.short_id} resolved{where}: check that the customer has that fix."
    location, suspect = likely_location(evidence), likely_suspect(evidence)
    if suspect and verdict == "regression":
        yield f"Review {suspect.sha[:8]} with {suspect.author}, then fix or revert it."
    elif location:
        yield f"Reproduce it, starting from {_place(location)}."
    else:
        yield "Reproduce it from the ticket's description, to narrow it down."
    if location and evidence.located and evidence.located.owners:
        yield f"Assign it to {evidence.located.owners[0]}."
    if earlier := _earlier(evidence):
        yield f"Link it to #{earlier[0]}, which may have a workaround."


def _earlier(evidence: Evidence) -> list[int]:
    ids = [known_problem(evidence), *(hit.id for hit in earlier_duplicates(evidence))]
    return [each for each in dict.fromkeys(ids) if each]


def _merges(evidence: Evidence) -> Iterator[Link]:
    return (link for link in evidence.ticket.links if link.relation == "merged_into")


def _place(location: Location) -> str:
    return f"{location.function} ({location.path.rpartition('/')[2]})" if location.function else location.path
