"""Checks what a model hands in. A second attempt is a repair: it replaces only the fields that it gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from agent.guards import filters
from agent.guards.citations import CitationChecker, paths_in
from agent.guards.findings import Findings, Refuse, SubmitAnswer
from agent.guards.seen_evidence import SeenEvidence
from agent.investigate.evidence import Evidence
from agent.model.corrections import corrected
from agent.model.toolbox import Toolbox
from agent.report.answer import Answer, RefusalReason
from agent.report.schema import Report
from servers.common.concurrency import together
from servers.git.schema import Matches, SearchCode

MOST_PATHS_CHECKED = 20


@dataclass
class FindingsReview:
    rules: Report
    evidence: Evidence
    seen: SeenEvidence
    toolbox: Toolbox
    findings: Findings | None = None
    outcome: Report | None = None  # of the latest attempt

    async def __call__(self, findings: Findings) -> list[str]:
        """Returns what was rejected."""
        if self.findings:
            findings = self.findings.model_copy(update={name: getattr(findings, name) for name in findings.given})
        self.findings = findings
        texts = [findings.summary, findings.root_cause, findings.suggested_fix, *(findings.next_steps or [])]
        paths = [*(each.path for each in findings.locations or []), *paths_in("\n".join(filter(None, texts)))]
        checker = await _checker_for(paths, self.seen, self.toolbox)
        self.outcome = await corrected(self.rules, findings, self.evidence, checker, self.toolbox)
        return checker.rejections


@dataclass
class AnswerReview:
    seen: SeenEvidence
    toolbox: Toolbox
    gaps: Sequence[str] = ()
    outcome: Answer | None = None  # of the latest attempt

    async def __call__(self, final_call: SubmitAnswer | Refuse) -> list[str]:
        """Returns what was rejected."""
        if isinstance(final_call, Refuse):
            refusal = RefusalReason(category=final_call.category, reason=filters.from_model(final_call.reason))
            self.outcome = Answer(status="refused", refusal=refusal)
            return []
        paths = paths_in("\n".join([final_call.answer, *final_call.citations]))
        checker = await _checker_for(paths, self.seen, self.toolbox)
        checker.gaps += self.gaps
        text = checker.prose("answer", final_call.answer)
        citations = [kept for each in final_call.citations if (kept := checker.reference("answer", each))]
        cited = checker.cites.get("answer", [])
        if not cited:
            checker.add_gap("The answer cites nothing that could be checked.")
        evidence = [citation for citation in self.seen.citations if citation.id in cited]
        self.outcome = Answer(status="answered", answer=text, citations=citations, evidence=evidence, gaps=checker.gaps)
        return checker.rejections


async def _checker_for(paths: Iterable[str], seen: SeenEvidence, toolbox: Toolbox) -> CitationChecker:
    """Asks Git for the paths that no tool has shown, since a model can tell a test's name from its subject's."""
    checker = CitationChecker(seen)

    async def look_for(path: str) -> None:
        listed: Matches | None = await toolbox.look_up(toolbox.at_customer_revision(SearchCode(path=path)))
        if listed is None:
            return
        ending = f"/{path.removeprefix('./')}"
        if files := [each for each in listed.files if f"/{each.path}".endswith(ending)]:
            seen.record(SearchCode.server, SearchCode.tool, Matches(files=files))
        else:
            checker.absent_files.add(path)

    unseen = [path for path in dict.fromkeys(paths) if path and seen.lines_of(path) is None]
    if toolbox.has_git:
        await together(*map(look_for, unseen[:MOST_PATHS_CHECKED]))
    return checker
