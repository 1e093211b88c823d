"""The signals that compare a commit with a report. The cause and the fix models each use some of them."""

from math import log, log1p, sqrt

from servers.git.ranking.commits.candidate import CandidateCommit
from servers.git.ranking.commits.term_sets import terms_of


def located_file(candidate: CandidateCommit) -> float:
    return log(0.01 + sum(candidate.report.files[path] for path in candidate.files))


def located_function(candidate: CandidateCommit) -> float:
    return log(0.02 + sum(function.probability for function in candidate.functions))


def little_but_located_file(candidate: CandidateCommit) -> float:
    """High if it changed a likely file and few others."""
    return sqrt(
        max((candidate.report.files[path] for path in candidate.files), default=0) / max(1, len(candidate.text.code))
    )


def sure_location(candidate: CandidateCommit) -> float:
    """The top file's probability. It is equal for all candidates, so it shifts them against "none of these"."""
    return max(candidate.report.files.values(), default=0)


def subject_in_report(candidate: CandidateCommit) -> float:
    return candidate.rarity.share(terms_of(candidate.commit.subject), candidate.report.terms)


def symptom_in_new_lines(candidate: CandidateCommit) -> float:
    return candidate.rarity.share(candidate.report.symptom_terms, candidate.text.new_terms)


def phrases_in_message(candidate: CandidateCommit) -> float:
    """Pairs of neighbouring words that the message shares with the report."""
    return log1p(candidate.rarity.pairs(candidate.report.terms, terms_of(candidate.text.message)))


def phrases_anywhere(candidate: CandidateCommit) -> float:
    return sqrt(
        len(candidate.report.terms.pairs & candidate.text.all_terms.pairs) / (len(candidate.report.terms.pairs) + 5)
    )


def title_anywhere(candidate: CandidateCommit) -> float:
    return candidate.rarity.share(candidate.report.title_terms, candidate.text.all_terms)


def title_in_release_notes(candidate: CandidateCommit) -> float:
    return candidate.rarity.share(candidate.report.title_terms, candidate.text.new_in_prose)


def wrote_quoted_line(candidate: CandidateCommit) -> float:
    """It added a line that the report quotes. That code already ran, so the commit is a cause and not a fix."""
    return any(
        candidate.report.quotes(change.added) and not candidate.report.quotes(change.removed)
        for change in candidate.text.code
    )


def removes_quoted_code(candidate: CandidateCommit) -> float:
    return log1p(len(candidate.report.runs & candidate.text.runs_removed_from_code))


def example_in_tests(candidate: CandidateCommit) -> float:
    """A fix's new test often repeats the report's example."""
    return log1p(len(candidate.report.runs & candidate.text.runs_added_to_tests))


def files_changed(candidate: CandidateCommit) -> float:
    return log1p(len(candidate.commit.files))
