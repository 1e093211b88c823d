"""What a commit has in common with a report. The cause and the fix are weighed by different choices of these."""

import re
from collections.abc import Sequence
from functools import lru_cache
from math import log, log1p, sqrt

from servers.git.ranking.commits.candidate import READ_LINES, Candidate, merged_words
from servers.git.ranking.commits.fault import runs_of, words_of
from servers.git.repo.diffs import FileChange

_SAYS_FIX = re.compile(
    r"\b(?:(?:bug|hot)?fix\w*|bug|resolve[sd]?|close[sd]?|correct\w*|prevent\w*|avoid\w*|handle[sd]?|guard\w*|"
    r"restore[sd]?|stop\w*|no longer|don't|do not|regression)\b",
    re.IGNORECASE,
)
_SAYS_CHORE = re.compile(
    r"\b(?:refactor\w*|clean\w*|simplif\w+|renam\w+|mov(?:e|ed|ing)|typos?|docs?|docstrings?|comments?|style|lint\w*|"
    r"bump\w*|chore|tidy|reformat\w*|logging|type hints?|extract\w*|wip)\b",
    re.IGNORECASE,
)


def located_file(c: Candidate) -> float:
    return log(0.01 + sum(c.fault.files[path] for path in c.files))


def located_function(c: Candidate) -> float:
    return log(0.02 + sum(place.probability for place in c.places))


def little_but_located_file(c: Candidate) -> float:
    return sqrt(max((c.fault.files[path] for path in c.files), default=0) / max(1, len(c.code)))


def sure_location(c: Candidate) -> float:
    """The surer the location, the less a commit elsewhere can be the answer."""
    return max(c.fault.files.values(), default=0)


def subject_in_report(c: Candidate) -> float:
    return c.rarity.share(words_of(c.subject), c.fault.words)


def subject_in_title(c: Candidate) -> float:
    return c.rarity.share(words_of(c.subject), c.fault.title_words)


def symptom_in_message(c: Candidate) -> float:
    return c.rarity.share(c.fault.symptom_words, words_of(c.message))


def symptom_in_new_lines(c: Candidate) -> float:
    return c.rarity.share(c.fault.symptom_words, merged_words([c.new_code, c.new_tests, c.new_prose]))


def phrases_in_message(c: Candidate) -> float:
    return log1p(c.rarity.pairs(c.fault.words, words_of(c.message)))


def phrases_anywhere(c: Candidate) -> float:
    return sqrt(len(c.fault.words.pairs & c.all_words.pairs) / (len(c.fault.words.pairs) + 5))


def title_anywhere(c: Candidate) -> float:
    return c.rarity.share(c.fault.title_words, c.all_words)


def title_in_release_notes(c: Candidate) -> float:
    return c.rarity.share(c.fault.title_words, c.new_prose)


def outmatches_older_commits(c: Candidate) -> float:
    return c.standing


def says_fix(c: Candidate) -> float:
    return bool(_SAYS_FIX.search(c.message))


def says_chore(c: Candidate) -> float:
    return bool(_SAYS_CHORE.search(c.subject))


def wrote_quoted_line(c: Candidate) -> float:
    """A line that a traceback shows was already there, so this commit is a cause rather than a fix."""
    return any(c.fault.quotes(change.added) and not c.fault.quotes(change.removed) for change in c.code)


def removes_quoted_code(c: Candidate) -> float:
    return _quoted(c, [_runs_only_on("-", change) for change in c.code])


def has_tests(c: Candidate) -> float:
    return bool(c.tests)


def example_in_tests(c: Candidate) -> float:
    """A fix's new test often repeats the report's example."""
    return _quoted(c, [_runs_only_on("+", change) for change in c.tests])


def report_in_tests(c: Candidate) -> float:
    return sqrt(c.rarity.share(c.fault.words, c.new_tests))


def test_lines(c: Candidate) -> float:
    return log1p(sum(len(change.added) for change in c.tests))


def files_changed(c: Candidate) -> float:
    return log1p(len(c.commit.files))


def lines_changed(c: Candidate) -> float:
    return log1p(sum(len(change.added) + len(change.removed) for change in c.changes))


def _quoted(c: Candidate, runs: Sequence[frozenset[int]]) -> float:
    return log1p(len(frozenset().union(*(c.fault.runs & each for each in runs))))


@lru_cache(maxsize=1024)
def _runs_only_on(sign: str, change: FileChange) -> frozenset[int]:
    own, other = (change.added, "-") if sign == "+" else (change.removed, "+")
    rest = [line for hunk in change.hunks for line in hunk.side(other)]
    return runs_of("\n".join(own[:READ_LINES])) - runs_of("\n".join(rest[:READ_LINES]))
