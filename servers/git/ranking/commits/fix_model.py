"""How likely each later commit is to be the fix. Fitting and the search share this."""

import re
from collections.abc import Sequence
from math import log, log1p

from servers.git.ranking.commits import signals
from servers.git.ranking.commits.fix_candidates import FixCandidate, citation
from servers.git.ranking.commits.located_report import LocatedReport, words_of
from servers.git.ranking.commits.model import CommitModel, probabilities
from servers.git.ranking.commits.presence import is_revert
from servers.git.schema import MOST_POSSIBLE_FIXES

PLAUSIBLE = 0.05  # the chance that the best commit needs for any to be listed
LEAST_LISTED = 0.01
FEWEST_MARKS_OF_CODE = 3
READ_PATHS = 30
BRIEF_TERMS = 12
NEAR = 10  # commits from the customer's revision
FITTED_DISTANCE = 240  # the most commits between the customer and HEAD in TECHNICAL's cases

# Adjustments to a score, in log-odds, set by judgment because too few fitted cases show them.
BRIEF_PENALTY = 1.5  # a report of a few words names a topic, which any commit on that topic matches
CITED_BONUS = 20  # its message says that it fixes this very ticket or Sentry issue
NEAR_BONUS = 0.75  # it says that it is a fix, and few commits had the chance to match by accident
FAILING_LINE_BONUS = 4  # it says that it is a fix, is fairly near, and rewrites the line in the stack trace
REVERT_BONUS = 4  # it reverts a change to the function at fault

_MARK_OF_CODE = re.compile(r"\w\(|\w_\w|\w::\w|[`=]")
_SAYS_FEATURE = re.compile(r"\W*(?:\w+: )?(?:feat|new|add|implement|introduc)", re.IGNORECASE)


def title_in_description(candidate: FixCandidate) -> float:
    return candidate.title_in_description


def report_in_description(candidate: FixCandidate) -> float:
    return candidate.report_in_description


def title_words_in_message(candidate: FixCandidate) -> float:
    """Every word counts alike, since the symptom is often a common one: slow, missing, twice."""
    title = candidate.report.title_words.terms - words_of("fix").terms
    return len(title & words_of(candidate.message).terms) / (1 + len(title))


def report_in_subject(candidate: FixCandidate) -> float:
    return _shared_with_report(candidate, f"{candidate.subject} {candidate.changelog_entry}")


def report_in_paths(candidate: FixCandidate) -> float:
    return _shared_with_report(candidate, " ".join(candidate.commit.files[:READ_PATHS]))


def changelog_in_report(candidate: FixCandidate) -> float:
    return candidate.rarity.share(words_of(candidate.changelog_entry), candidate.report.words)


def cites_issue(candidate: FixCandidate) -> float:
    return candidate.cites_issue


def has_tests(candidate: FixCandidate) -> float:
    return candidate.has_tests


def says_feature(candidate: FixCandidate) -> float:
    return bool(_SAYS_FEATURE.match(candidate.subject))


def title_length(candidate: FixCandidate) -> float:
    return log1p(candidate.rarity.total(candidate.report.title_words.terms))


def message_length(candidate: FixCandidate) -> float:
    return log1p(len(words_of(candidate.message).terms))


def distance(candidate: FixCandidate) -> float:
    """The further a commit is from the customer's revision, the more others had a chance to match by accident."""
    return log(1 + candidate.distance / 50)


def _shared_with_report(candidate: FixCandidate, text: str) -> float:
    return log1p(candidate.rarity.total(words_of(text).terms & candidate.report.words.terms))


_SHARED = (
    signals.phrases_anywhere, signals.title_anywhere, signals.outmatches_older_commits, signals.says_fix,
    report_in_description, report_in_subject,
)  # fmt: skip
PLAIN = CommitModel[FixCandidate](
    "fix",
    (*_SHARED, signals.located_file, title_words_in_message, report_in_paths, changelog_in_report, cites_issue),
    (signals.files_changed, says_feature, message_length, distance),
)
TECHNICAL = CommitModel[FixCandidate](
    "fix_technical",
    (
        *_SHARED, signals.located_function, signals.little_but_located_file, signals.symptom_in_new_lines,
        signals.removes_quoted_code, has_tests, signals.example_in_tests, title_in_description,
    ),
    (signals.sure_location, signals.wrote_quoted_line, title_length, message_length),
)  # fmt: skip


def model_for(report: LocatedReport) -> CommitModel[FixCandidate]:
    """A report with code or a trace shares names with any commit to that code, so it has weights of its own."""
    has_trace = any(function.cited for function in report.functions)
    return TECHNICAL if has_trace or len(_MARK_OF_CODE.findall(report.text)) >= FEWEST_MARKS_OF_CODE else PLAIN


def prior(candidate: FixCandidate, references: Sequence[str] = ()) -> float:
    """Log-odds to add to the model's score."""
    odds: float = CITED_BONUS if citation(candidate.message, references) else 0
    says_fix = signals.says_fix(candidate) or is_revert(candidate.commit)
    if model_for(candidate.report) is TECHNICAL:  # PLAIN has learnt what distance is worth
        odds -= log(max(1, candidate.distance / FITTED_DISTANCE))
        if says_fix and candidate.distance < NEAR:
            odds += NEAR_BONUS
    if says_fix and candidate.distance < 5 * NEAR and _rewrites_failing_line(candidate):
        odds += FAILING_LINE_BONUS
    if not says_fix and len(candidate.report.words.terms) < BRIEF_TERMS:
        odds -= BRIEF_PENALTY
    if is_revert(candidate.commit):
        odds += REVERT_BONUS * sum(function.probability for function in candidate.functions)
    return odds


def _rewrites_failing_line(candidate: FixCandidate) -> bool:
    function = next(iter(candidate.report.functions), None)
    if not (function and function.cited):
        return False
    failing = candidate.report.sources[function.path].line(function.line)
    return function in candidate.functions and any(
        failing in map(str.strip, change.removed) and failing not in map(str.strip, change.added)
        for change in candidate.code
    )


def strength_of_best(scores: dict[FixCandidate, float]) -> tuple[FixCandidate, float]:
    """The best commit, and the chance that the fix is it or another of its pull request.

    Weaker commits that came after it are left out, so that a longer history cannot dilute a claim.
    """
    best = max(scores, key=scores.__getitem__)
    own = [score for each, score in scores.items() if _same_pull_request(each, best)]
    rivals = [
        score for each, score in scores.items() if each.distance < best.distance and not _same_pull_request(each, best)
    ]
    return best, sum(probabilities([*own, *rivals])[: len(own)])


def plausible(scores: dict[FixCandidate, float]) -> dict[FixCandidate, float]:
    """The few commits worth showing, best first, with the chance of each."""
    chances = sorted(zip(scores, probabilities(list(scores.values())), strict=True), key=lambda pair: -pair[1])
    if not chances or chances[0][1] < PLAUSIBLE:
        return {}
    return {each: chance for each, chance in chances[:MOST_POSSIBLE_FIXES] if chance >= LEAST_LISTED}


def _same_pull_request(one: FixCandidate, other: FixCandidate) -> bool:
    return one is other or (one.merge is not None and one.merge == other.merge)
