"""The signals that compare a commit with a report. The cause and the fix models each use some of them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from math import log, log1p, sqrt

from servers.git.ranking.commits.candidate import READ_LINES, CandidateCommit, merged_words
from servers.git.ranking.commits.located_report import token_runs, words_of
from servers.git.repo.diffs import FileChange

_SAYS_FIX = re.compile(
    r"\b(?:(?:bug|hot)?fix\w*|bug|resolve[sd]?|close[sd]?|correct\w*|prevent\w*|avoid\w*|handle[sd]?|guard\w*|"
    r"restore[sd]?|stop\w*|no longer|don't|do not|regression)\b",
    re.IGNORECASE,
)


def located_file(candidate: CandidateCommit) -> float:
    return log(0.01 + sum(candidate.report.files[path] for path in candidate.files))


def located_function(candidate: CandidateCommit) -> float:
    return log(0.02 + sum(function.probability for function in candidate.functions))


def little_but_located_file(candidate: CandidateCommit) -> float:
    """High if it changed a likely file and few others."""
    return sqrt(
        max((candidate.report.files[path] for path in candidate.files), default=0) / max(1, len(candidate.code))
    )


def sure_location(candidate: CandidateCommit) -> float:
    """The top file's probability. It is equal for all candidates, so it shifts them against "none of these"."""
    return max(candidate.report.files.values(), default=0)


def subject_in_report(candidate: CandidateCommit) -> float:
    return candidate.rarity.share(words_of(candidate.subject), candidate.report.words)


def symptom_in_new_lines(candidate: CandidateCommit) -> float:
    return candidate.rarity.share(
        candidate.report.symptom_words, merged_words([candidate.new_code, candidate.new_tests, candidate.new_prose])
    )


def phrases_in_message(candidate: CandidateCommit) -> float:
    """Pairs of neighbouring words that the message shares with the report."""
    return log1p(candidate.rarity.pairs(candidate.report.words, words_of(candidate.message)))


def phrases_anywhere(candidate: CandidateCommit) -> float:
    return sqrt(len(candidate.report.words.pairs & candidate.all_words.pairs) / (len(candidate.report.words.pairs) + 5))


def title_anywhere(candidate: CandidateCommit) -> float:
    return candidate.rarity.share(candidate.report.title_words, candidate.all_words)


def title_in_release_notes(candidate: CandidateCommit) -> float:
    return candidate.rarity.share(candidate.report.title_words, candidate.new_prose)


def outmatches_older_commits(candidate: CandidateCommit) -> float:
    return candidate.lead_over_older


def says_fix(candidate: CandidateCommit) -> float:
    return bool(_SAYS_FIX.search(candidate.message))


def wrote_quoted_line(candidate: CandidateCommit) -> float:
    """It added a line that the report quotes. That code already ran, so the commit is a cause and not a fix."""
    return any(
        candidate.report.quotes(change.added) and not candidate.report.quotes(change.removed)
        for change in candidate.code
    )


def removes_quoted_code(candidate: CandidateCommit) -> float:
    return _quoted(candidate, [_runs_only_on("-", change) for change in candidate.code])


def example_in_tests(candidate: CandidateCommit) -> float:
    """A fix's new test often repeats the report's example."""
    return _quoted(candidate, [_runs_only_on("+", change) for change in candidate.tests])


def files_changed(candidate: CandidateCommit) -> float:
    return log1p(len(candidate.commit.files))


def _quoted(candidate: CandidateCommit, runs: Sequence[frozenset[int]]) -> float:
    return log1p(len(frozenset().union(*(candidate.report.runs & each for each in runs))))


@lru_cache(maxsize=1024)
def _runs_only_on(sign: str, change: FileChange) -> frozenset[int]:
    """The token runs that a change only adds, for "+", or only removes, for "-"."""
    own, other = (change.added, "-") if sign == "+" else (change.removed, "+")
    rest = [line for hunk in change.hunks for line in hunk.side(other)]
    return token_runs("\n".join(own[:READ_LINES])) - token_runs("\n".join(rest[:READ_LINES]))
