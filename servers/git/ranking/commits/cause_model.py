"""How likely each commit is to be the cause."""

from collections.abc import Sequence
from math import log, log1p, sqrt

from servers.git.ranking.commits import signals
from servers.git.ranking.commits.candidate import CandidateCommit
from servers.git.ranking.commits.cause_candidates import CauseCandidate
from servers.git.ranking.commits.model import CommitModel
from servers.git.ranking.commits.presence import named_shas
from servers.git.ranking.commits.window import WINDOW_BONUS, ReleaseWindow

# Adjustments to a score, in log-odds, set by judgment because too few fitted cases show them.
NAMED_BONUS = 12  # the report or the fix gives its SHA
FAILING_LINE_BONUS = 2.5
CREATOR_PENALTY = 2  # it created the file, and another commit has edited the function since; doubled for a stack frame
ROOT_PENALTY = 1  # it is the repository's first commit
CHANGED_BY_FIX_BONUS = 2.5
TOO_LATE_PENALTY = 4


def blamed_for_function(candidate: CauseCandidate) -> float:
    return sum(
        function.probability * sqrt(len(lines) / (function.end - function.start + 1))
        for function, lines in candidate.blamed.items()
    )


def blamed_for_line(candidate: CauseCandidate) -> float:
    return sum(
        function.probability / (1 + min(abs(n - function.line) for n in lines))
        for function, lines in candidate.blamed.items()
    )


def still_there(candidate: CauseCandidate) -> float:
    """The share of its added lines that the customer still has. If all were replaced, it is not the cause."""
    sources = candidate.report.sources
    kept = [
        line in sources[change.path]
        for change in candidate.text.code
        if change.path in sources
        for line in map(str.strip, change.added[:200])
        if len(line) > 8
    ]
    return sum(kept) / len(kept) if kept else 0.5


def age(candidate: CauseCandidate) -> float:
    return log(30 + candidate.age_days)


def later_changes(candidate: CauseCandidate) -> float:
    return log1p(candidate.newer_candidates)


CAUSE = CommitModel[CauseCandidate](
    "cause",
    (
        signals.located_file, signals.located_function, signals.subject_in_report, signals.phrases_in_message,
        signals.title_anywhere, signals.title_in_release_notes, signals.symptom_in_new_lines, signals.wrote_quoted_line,
        blamed_for_function, blamed_for_line, still_there,
    ),
    (signals.files_changed, age, later_changes),
)  # fmt: skip


def prior(candidate: CauseCandidate, candidates: Sequence[CauseCandidate]) -> float:
    """Lowers the commit that created a file, which matches any report about it, and raises one that edited the line."""
    if candidate.created_the_file:
        penalty = 0 if candidate.commit.parents else ROOT_PENALTY
        top = next(iter(candidate.report.functions), None)
        if top and any(top in each.blamed for each in candidates if each is not candidate):
            penalty += 2 * CREATOR_PENALTY if top.cited else CREATOR_PENALTY
        return -penalty
    edited_paths = {change.path for change in candidate.text.code if change.removed}
    for function, lines in candidate.blamed.items():
        if function.cited and function.line in lines and function.path in edited_paths:
            return FAILING_LINE_BONUS
    return 0


def outside_evidence(candidate: CauseCandidate, window: ReleaseWindow, fix: CandidateCommit | None) -> dict[str, float]:
    """What the report, the fix and the releases say about the commit: each reason, with its log-odds."""
    evidence: dict[str, float] = {}
    if candidate.commit.sha.startswith(candidate.report.named_causes):
        evidence["the report names it"] = NAMED_BONUS
    if fix and candidate.commit.sha.startswith(named_shas(fix.commit.message)):
        evidence["the fix names it"] = NAMED_BONUS
    elif fix and not candidate.created_the_file and candidate.wrote_lines_removed_by(fix):
        evidence["the fix replaces its lines"] = CHANGED_BY_FIX_BONUS
    if window.began_after and candidate.commit.sha in window.likely:
        evidence[f"came after {window.began_after.tag}, the last release not known to fail"] = WINDOW_BONUS
    if candidate.commit.sha in window.too_late:
        evidence["but the error was seen before it"] = -TOO_LATE_PENALTY
    return evidence
