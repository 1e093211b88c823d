"""Applies a model's findings to the rules' report, so that the result is supported, coherent and safe to send."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import TypeVar

from agent.guards import draft, filters
from agent.guards.citations import MODEL_REASON, UNSTATED_CONFIDENCE, CitationChecker, quoted
from agent.guards.findings import Findings, ProposedFix
from agent.guards.patch import checked_patch
from agent.investigate.evidence import Evidence
from agent.model.briefing import prompt
from agent.model.toolbox import Toolbox
from agent.report.schema import Report
from agent.rules.advice import next_steps
from agent.rules.precedent import with_resolution
from agent.rules.reply import draft_reply
from agent.rules.verdict import decide
from servers.common.concurrency import together
from servers.git.schema import (
    MOST_POSSIBLE_FIXES,
    Culprits,
    Fix,
    History,
    LocateFault,
    Location,
    PossibleFix,
    ReadFile,
    ShowCommit,
    Suspect,
)

MODEL_FLAGS = ("security_report", "prompt_injection")
WITHDRAWABLE = ("locations", "suspect_commits", "fixed_by", "sentry_issues", "owners")
CONCLUSIONS = ("kind", "verdict", "fixed_by", "flags", "locations", "owners")
LINES_AROUND = 5
MOST_SIMILAR = 10

Claim = TypeVar("Claim")
Kept = TypeVar("Kept")


async def corrected(
    rules: Report, findings: Findings, evidence: Evidence, checker: CitationChecker, toolbox: Toolbox
) -> Report:
    report = rules.model_copy()
    _correct_lists(report, findings, evidence, checker)
    if report.locations != rules.locations:
        await _follow_locations(report, findings, rules, checker, toolbox)
    report.patch = await checked_patch(findings.edits or [], checker, toolbox.fetch)
    if findings.fixed_by and findings.fixed_by.sha:  # a weak model fills every field, if only with a blank
        report.fixed_by = await _checked_fix(findings.fixed_by, checker, toolbox) or rules.fixed_by
    elif findings.fixed_by is None and "fixed_by" in findings.model_fields_set:
        report.fixed_by = None
    emptied = [name for name in WITHDRAWABLE if getattr(rules, name) and not getattr(report, name)]
    if withdrawn := [name for name in emptied if name in findings.given]:
        checker.add_gap(f"The model withdrew the rules' {', '.join(withdrawn)}. To see them, run with --model none.")
    _correct_judgment(report, findings, checker)
    make_coherent(report, findings, evidence, checker)
    report.possible_fixes = _possible_fixes(report, rules)
    if any(getattr(report, name) != getattr(rules, name) for name in CONCLUSIONS):
        # The rules wrote these for another conclusion, and their draft may name a fix that was withdrawn.
        revised = _as_corrected(evidence, report)
        report.next_steps = next_steps(report, revised)
        report.draft_reply = draft_reply(report, revised)
    _correct_words(report, findings, evidence, checker)
    if ignored := findings.model_extra:
        checker.add_gap(f"Ignored, as a model cannot set it: {quoted(', '.join(ignored))}")
    report.evidence = list(checker.seen.citations)
    standing = {name: ids for name, ids in rules.cites.items() if name != "owners" or report.owners == rules.owners}
    cites = {name: list(dict.fromkeys([*checker.cites.get(name, []), *ids])) for name, ids in standing.items()}
    report.cites = {name: ids for name, ids in (checker.cites | cites).items() if ids and getattr(report, name, None)}
    report.gaps = [*rules.gaps, *checker.gaps]
    return report


def _correct_lists(report: Report, findings: Findings, evidence: Evidence, checker: CitationChecker) -> None:
    earlier = report.locations
    report.locations = _kept(findings.locations, lambda place: checker.location(place, earlier), earlier, _place_of)
    report.suspect_commits = _kept(
        findings.suspect_commits, checker.suspect, report.suspect_commits, lambda each: each.sha
    )
    report.sentry_issues = _kept(findings.sentry_issues, checker.issue, report.sentry_issues, lambda each: each.id)
    report.owners = _kept(findings.owners, checker.owner, report.owners, str)
    if findings.similar_tickets is not None:
        others = [each for each in findings.similar_tickets if each.id.removeprefix("#") != str(evidence.ticket.id)]
        strong = _kept(others, checker.similar, report.similar_tickets, lambda each: each.id)
        named = {each.id for each in strong}
        weak = [each.model_copy(update={"strong": False}) for each in report.similar_tickets if each.id not in named]
        report.similar_tickets = [*strong, *weak][:MOST_SIMILAR]


def _place_of(location: Location) -> Hashable:
    return location.repo, location.path, location.function, location.line


async def _follow_locations(
    report: Report, findings: Findings, rules: Report, checker: CitationChecker, toolbox: Toolbox
) -> None:
    """The area, the quoted code, the suspects and the owners that the rules gave were for their own locations."""
    report.likely_area = None
    if not report.locations:
        report.owners = report.owners if findings.owners else []
        return
    first = report.locations[0]
    if first.line and not first.code:
        start, end = max(1, first.line - LINES_AROUND), first.line + LINES_AROUND
        call = toolbox.at_customer_revision(ReadFile(repo=first.repo, path=first.path, start=start, end=end))
        if read := await toolbox.look_up(call):
            first.code = read.code
    if findings.suspect_commits is None:
        report.suspect_commits = await _suspects_still_standing(report, rules, findings, toolbox)
    if findings.owners is None or report.owners == rules.owners:
        files = list(dict.fromkeys(f"{each.repo}:{each.path}" for each in report.locations))
        owned = await toolbox.look_up(LocateFault(title="", owners_of=files))
        report.owners = owned.owners if owned else []
        if report.owners and report.owners != rules.owners:
            checker.seen.record(LocateFault.server, LocateFault.tool, owned)
            checker.cites["owners"] = [checker.seen.citations[-1].id]


async def _suspects_still_standing(
    report: Report, rules: Report, findings: Findings, toolbox: Toolbox
) -> list[Suspect]:
    """If the model moved the fault to other files, an author is blamed only for a commit that changed one of them."""
    files = {(each.repo, each.path) for each in report.locations}
    if any((each.repo, each.path) in files for each in rules.locations[:1]):
        return rules.suspect_commits

    async def stands(suspect: Suspect) -> bool:
        if suspect.sha[:7] in f"{findings.summary} {findings.root_cause}":
            return True
        detail = await toolbox.look_up(ShowCommit(repo=suspect.repo, rev=suspect.sha))
        return detail is None or any((suspect.repo, path) in files for path in detail.files)

    return list(compress(rules.suspect_commits, await together(*map(stands, rules.suspect_commits))))


def _kept(
    claims: Sequence[Claim] | None,
    check: Callable[[Claim], Kept | None],
    earlier: list[Kept],
    identity: Callable[[Kept], Hashable],
) -> list[Kept]:
    """The claims that pass `check`, once each. If claims were made and none passes, `earlier` stands."""
    if claims is None:
        return earlier
    kept: dict[Hashable, Kept] = {}
    for each in filter(None, map(check, claims)):
        kept.setdefault(identity(each), each)
    return list(kept.values()) if kept or not claims else earlier


async def _checked_fix(proposed: ProposedFix, checker: CitationChecker, toolbox: Toolbox) -> Fix | None:
    """The draft will advise an upgrade, so check in Git that the customer lacks the commit, and find its release."""
    listed = checker.seen.possible_fix(proposed.sha)
    commit = checker.seen.commit(proposed.sha) or listed
    checker.keep("fixed_by", proposed.sha, proposed.sha[:7].lower(), commit)
    if commit is None or isinstance(commit, Fix):
        return commit

    running = checker.seen.revisions.get(commit.repo)
    if running and running.chosen_by != "default":
        lacking = await toolbox.look_up(History(repo=commit.repo, rev=commit.sha, since=running.sha, limit=1))
        if not (lacking and lacking.commits):
            checker.reject(f"Dropped from the model's fixed_by, as it is not after {running.name}: {commit.sha[:10]}")
            return None
    detail = await toolbox.look_up(ShowCommit(repo=commit.repo, rev=commit.sha, find_release=True))
    if not detail:
        return None
    release = listed.release if listed else detail.release  # a listed one's release allows for backports
    return Fix.model_validate(detail.model_dump() | {"release": release, "reasons": [MODEL_REASON]})


def _possible_fixes(report: Report, rules: Report) -> list[PossibleFix]:
    """The rules' list, led by the model's fix and without one that it overruled."""
    if report.kind != "bug":
        return []
    fix = report.fixed_by
    if fix == rules.fixed_by:
        return rules.possible_fixes
    decided = {each.sha for each in (fix, rules.fixed_by) if each}
    others = [each for each in rules.possible_fixes if each.sha not in decided]
    if not fix:
        return others
    confidence = max([UNSTATED_CONFIDENCE, *(each.confidence for each in rules.possible_fixes)])
    first = PossibleFix(repo=fix.repo, sha=fix.sha, subject=fix.subject, release=fix.release, confidence=confidence)
    return [first, *others][:MOST_POSSIBLE_FIXES]


def _correct_judgment(report: Report, findings: Findings, checker: CitationChecker) -> None:
    report.flags = sorted({*report.flags, *(flag for flag in findings.flags or [] if flag in MODEL_FLAGS)})
    if unknown := [flag for flag in findings.flags or [] if flag not in report.flags]:
        checker.add_gap(f"Ignored, as a model cannot raise that flag: {quoted(', '.join(unknown))}")
    if findings.priority and findings.priority != report.priority:
        report.priority_reasons = [f"the model's judgment; the rules gave {report.priority}", *report.priority_reasons]
        report.priority = findings.priority
    if findings.kind:
        report.kind = findings.kind
    elif findings.verdict and (findings.verdict == "not_a_bug") == (report.kind == "bug"):
        report.kind = "other" if report.kind == "bug" else "bug"
    report.verdict = findings.verdict or report.verdict


def make_coherent(report: Report, findings: Findings, evidence: Evidence, checker: CitationChecker) -> None:
    if "security_report" in report.flags and report.priority == "low":
        report.priority, report.priority_reasons = "high", ["a security report is never low"]
    matches = report.sentry_issues or any(each.strong for each in report.similar_tickets)
    if report.kind != "bug":
        report.verdict, report.suspect_commits, report.fixed_by = "not_a_bug", [], None
    elif fix := report.fixed_by:
        report.verdict = "already_fixed"
        report.suspect_commits = [each for each in report.suspect_commits if each.sha != fix.sha]
    elif (
        not findings.verdict
        or report.verdict in ("not_a_bug", "already_fixed")
        or (report.verdict == "known_issue" and not matches)
    ):
        report.verdict = decide(_as_corrected(evidence, report))
    if findings.verdict not in (None, report.verdict):
        checker.add_gap(f"The model's verdict, {findings.verdict}, does not fit the other findings, and was not used.")


def _as_corrected(evidence: Evidence, report: Report) -> Evidence:
    strong = {each.id for each in report.similar_tickets if each.strong}
    return replace(
        evidence,
        kind=report.kind,
        issues=report.sentry_issues,
        similar=[hit.model_copy(update={"strong": str(hit.id) in strong}) for hit in evidence.similar or []],
        located=evidence.located
        and evidence.located.model_copy(
            update={"locations": report.locations, "area": report.likely_area, "owners": report.owners}
        ),
        culprits=(evidence.culprits or Culprits()).model_copy(
            update={
                "suspects": report.suspect_commits,
                "fixed_by": report.fixed_by,
                "possible_fixes": report.possible_fixes,
            }
        ),
    )


def _correct_words(report: Report, findings: Findings, evidence: Evidence, checker: CitationChecker) -> None:
    report.summary = checker.prose("summary", findings.summary) or report.summary
    report.root_cause = checker.prose("root_cause", findings.root_cause or "") or None
    report.suggested_fix = checker.prose("suggested_fix", findings.suggested_fix or "") or None
    if report.root_cause and not checker.cites.get("root_cause"):
        checker.add_gap("The model's root cause cites no file, commit or issue that could be checked.")
    if steps := list(filter(None, (checker.prose("next_steps", step) for step in findings.next_steps or []))):
        report.next_steps = with_resolution(report, steps)
    if text := filters.from_model(findings.draft_reply or ""):
        public = [report.draft_reply, *_published_names(report)]
        patch = "\n".join(f"{edit.path}\n{edit.new}" for edit in findings.edits or [])
        if leak := draft.leak_in(text, evidence.ticket.id, checker.seen, public, prompt("triage"), patch):
            checker.reject(f"The model's draft reply held {leak}, so the rules' draft is shown.")
        elif CitationChecker(checker.seen).prose("draft_reply", text) != text:
            checker.reject("The model's draft reply cited what no evidence holds, so the rules' draft is shown.")
        else:
            report.draft_reply = text


def _published_names(report: Report) -> Iterator[str]:
    """A customer may hear of the product and its releases, though we learnt their names from Git and Sentry."""
    for revision in report.revisions:
        yield from (revision.repo, revision.name)
    yield from (each.release or "" for each in (*report.suspect_commits, report.fixed_by) if each)
    yield from (name or "" for each in report.sentry_issues for name in (each.first_release, each.resolved_in))
