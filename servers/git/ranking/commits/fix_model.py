"""How likely each later commit is to be the fix. Fitting and the search share this."""

import re
from collections.abc import Sequence
from math import log, log1p

from servers.git.ranking.commits import signals
from servers.git.ranking.commits.fix_candidates import FixCandidate, citation
from servers.git.ranking.commits.located_report import LocatedReport
from servers.git.ranking.commits.model import CommitModel, probabilities
from servers.git.ranking.commits.presence import is_revert
from servers.git.ranking.commits.term_sets import terms_of
from servers.git.schema import MOST_POSSIBLE_FIXES

PLAUSIBLE = 0.05  # the chance that the best commit needs for any to be listed
LEAST_LISTED = 0.01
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

_SAYS_FEATURE = re.compile(r"\W*(?:\w+: )?(?:feat|new|add|implement|introduc)", re.IGNORECASE)


def title_in_description(candidate: FixCandidate) -> float:
    return candidate.title_in_description


def report_in_description(candidate: FixCandidate) -> float:
    return candidate.report_in_description


def title_words_in_message(candidate: FixCandidate) -> float:
    """Every word counts alike, since the symptom is often a common one: slow, missing, twice."""
    title = candidate.report.title_terms.singles - terms_of("fix").singles
    return len(title & terms_of(candidate.text.message).singles) / (1 + len(title))


def report_in_subject(candidate: FixCandidate) -> float:
    return _shared_with_report(candidate, candidate.text.headline_terms)


def report_in_paths(candidate: FixCandidate) -> float:
    return _shared_with_report(candidate, terms_of(" ".join(candidate.commit.files[:READ_PATHS])).singles)


def changelog_in_report(candidate: FixCandidate) -> float:
    return candidate.rarity.share(terms_of(candidate.text.changelog_entry), candidate.report.terms)


def outmatches_older_commits(candidate: FixCandidate) -> float:
    return candidate.lead_over_older


def says_fix(candidate: FixCandidate) -> float:
    return candidate.text.says_fix


def cites_issue(candidate: FixCandidate) -> float:
    return candidate.cites_issue


def has_tests(candidate: FixCandidate) -> float:
    return candidate.has_tests


def says_feature(candidate: FixCandidate) -> float:
    return bool(_SAYS_FEATURE.match(candidate.commit.subject))


def title_length(candidate: FixCandidate) -> float:
    return log1p(candidate.rarity.total(candidate.report.title_terms.singles))


def message_length(candidate: FixCandidate) -> float:
    return log1p(len(terms_of(candidate.text.message).singles))


def distance(candidate: FixCandidate) -> float:
    """The further a commit is from the customer's revision, the more others had a chance to match by accident."""
    return log(1 + candidate.distance / 50)


def _shared_with_report(candidate: FixCandidate, terms: frozenset[int]) -> float:
    return log1p(candidate.rarity.total(terms & candidate.report.terms.singles))


_SHARED = (
    signals.phrases_anywhere, signals.title_anywhere, outmatches_older_commits, says_fix,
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
    return TECHNICAL if report.is_technical else PLAIN


def prior(candidate: FixCandidate, references: Sequence[str] = ()) -> float:
    """Log-odds to add to the model's score."""
    odds: float = CITED_BONUS if citation(candidate.text.message, references) else 0
    reverts = is_revert(candidate.commit)
    is_repair = candidate.text.says_fix or reverts
    if candidate.report.is_technical:  # PLAIN has learnt what distance is worth
        odds -= log(max(1, candidate.distance / FITTED_DISTANCE))
        if is_repair and candidate.distance < NEAR:
            odds += NEAR_BONUS
    if is_repair and candidate.distance < 5 * NEAR and _rewrites_failing_line(candidate):
        odds += FAILING_LINE_BONUS
    if not is_repair and len(candidate.report.terms.singles) < BRIEF_TERMS:
        odds -= BRIEF_PENALTY
    if reverts:
        odds += REVERT_BONUS * sum(function.probability for function in candidate.functions)
    return odds


def _rewrites_failing_line(candidate: FixCandidate) -> bool:
    function = next(iter(candidate.report.functions), None)
    if not (function and function.cited):
        return False
    failing = candidate.report.sources[function.path].line(function.line)
    return function in candidate.functions and any(
        failing in map(str.strip, change.removed) and failing not in map(str.strip, change.added)
        for change in candidate.text.code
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
    return one is other or (one.text.merge is not None and one.text.merge == other.text.merge)
