"""Turns the evidence into a whole report."""

from agent.investigate.evidence import Evidence
from agent.report.schema import Report, SimilarTicket, TicketHeader, Usage
from agent.rules.advice import next_steps, summarise
from agent.rules.precedent import learnt_group, resolution
from agent.rules.priority import prioritise
from agent.rules.reply import draft_reply
from agent.rules.verdict import decide, lacks_version
from servers.git.schema import Culprits, Located


def judge(evidence: Evidence) -> Report:
    located, culprits = evidence.located or Located(revisions=[]), evidence.culprits or Culprits()
    flags = evidence.flags
    verdict = decide(evidence)
    priority, reasons = prioritise(evidence)
    report = Report(
        ticket=TicketHeader(id=evidence.label, subject=evidence.ticket.subject, url=evidence.ticket.url),
        status="partial" if evidence.problems else "complete",
        kind=evidence.kind,
        language=evidence.language,
        priority=priority,
        priority_reasons=reasons,
        verdict=verdict,
        summary=summarise(evidence, verdict, flags),
        errors=evidence.errors,
        sentry_issues=evidence.issues or [],
        similar_tickets=[
            SimilarTicket(id=str(hit.id), subject=hit.subject, score=hit.score, status=hit.status, strong=hit.strong)
            for hit in evidence.similar or []
        ],
        resolution=resolution(evidence),
        revisions=located.revisions,
        locations=located.locations,
        likely_area=located.area,
        # With too little to go on, a commit's author would be blamed on a guess.
        suspect_commits=[] if verdict == "needs_info" else culprits.suspects,
        fixed_by=culprits.fixed_by,
        possible_fixes=culprits.possible_fixes,
        owners=located.owners,
        group=learnt_group(evidence),
        flags=flags,
        evidence=evidence.citations,
        cites=evidence.cites,
        unread=evidence.unread,
        sources_off=evidence.sources_off,
        gaps=[*evidence.gaps, *_gaps(evidence), *located.notes, *culprits.notes],
        problems=evidence.problems,
        usage=Usage(tool_calls=evidence.tool_calls),
    )
    report.next_steps = next_steps(report, evidence)
    report.draft_reply = draft_reply(report, evidence)
    return report


def _gaps(evidence: Evidence) -> list[str]:
    if evidence.kind != "bug":
        return []
    gaps = []
    failed = {problem.server for problem in evidence.problems}
    if evidence.issues is None and "sentry" not in {*evidence.sources_off, *failed}:
        gaps.append("Sentry was not searched: the ticket has no error, event id or link.")
    if evidence.revisions and lacks_version(evidence):
        is_dated = any(revision.chosen_by == "date" for revision in evidence.revisions)
        effect = "only fixes made after the ticket were looked for" if is_dated else "no later fix was looked for"
        gaps.append(f"The customer's version is unknown, so {effect}. Pass --rev to set it.")
    elif {each.chosen_by for each in evidence.revisions} == {"default"} and not (
        evidence.ticket.created_at or evidence.versions.current
    ):
        gaps.append("The ticket has no date, so no later fix was looked for. Pass --rev to say what was running.")
    return gaps
