"""The signals that rank files. Each gives a value for every file, and its name is its key in the weights."""

import numpy as np

from servers.git.ranking.files import part_signals
from servers.git.ranking.files.matches import ReportMatches
from servers.git.ranking.files.part_signals import Signal
from servers.git.ranking.files.query import ReportField
from servers.git.ranking.index.keys import Bools, Floats
from servers.git.ranking.index.roles import FileRole
from servers.git.ranking.index.scoring import KeyCounts, maxima, share_of_best, sums, top_shares
from servers.git.ranking.index.snapshot import FOCUSED_COMMIT


def words(matches: ReportMatches) -> Floats:
    return matches.file_match


def title_words(matches: ReportMatches) -> Floats:
    return share_of_best(matches.file_words.likelihood(matches.title, matches.code.file_length, 2000), 3)


def pasted_words(matches: ReportMatches) -> Floats:
    return share_of_best(
        matches.file_words.bm25(matches.query.terms.weights[ReportField.CODE], matches.code.file_length), 3
    )


def error_words(matches: ReportMatches) -> Floats:
    scores = matches.part_words.bm25(matches.query.terms.weights[ReportField.ERROR], matches.code.part_length)
    return share_of_best(matches.best_in_file(scores), 3)


def home_of_words(matches: ReportMatches) -> Floats:
    """High for a file that has a large share of all uses of the report's words."""
    tally = matches.file_words
    per_use = matches.weights * tally.rarity / (tally.uses() + 3)
    return share_of_best(sums(tally.documents, per_use[tally.which] * tally.counts, matches.file_count), 1)


def path_words(matches: ReportMatches) -> Floats:
    weights = matches.weights * np.sqrt(matches.file_words.rarity)
    return share_of_best(matches.path_words.bm25(weights, matches.code.paths.lengths), 2)


def quotation(matches: ReportMatches) -> Floats:
    return matches.best_in_file(part_signals.quotation(matches))


def uses_title_names(matches: ReportMatches) -> Floats:
    return share_of_best(
        matches.file_names.bm25(matches.query.names.weights[ReportField.TITLE], matches.code.file_length, 0.5), 3
    )


def defines_named(matches: ReportMatches) -> Floats:
    return share_of_best(sums(matches.code.part_file, matches.named, matches.file_count), 0.5)


def name_coverage(matches: ReportMatches) -> Floats:
    return matches.best_in_file(part_signals.name_coverage(matches))


def two_calls_below(matches: ReportMatches) -> Floats:
    return matches.best_in_file(part_signals.two_calls_below(matches))


def innermost_frame(matches: ReportMatches) -> Floats:
    values = np.zeros(matches.file_count)
    values[[position.file for position, depth in matches.trace_frames if depth == 0]] = 1
    return values


def in_trace(matches: ReportMatches) -> Floats:
    values = np.zeros(matches.file_count)
    for position, depth in matches.trace_frames:
        values[position.file] = max(values[position.file], 1 / (1 + depth))
    return values


def mentioned(matches: ReportMatches) -> Floats:
    """The report gives the file's path. The more files it mentions, the less each counts."""
    values = np.zeros(matches.file_count)
    for positions in matches.mentions:
        for position in positions:
            values[position.file] = max(values[position.file], 1 / len(positions))
    shares: Floats = values / max(values.sum(), 1) ** 0.5
    return shares


def similar_commits(matches: ReportMatches) -> Floats:
    """Commits whose messages match the report changed the file."""
    snapshot = matches.snapshot
    scores = matches.commit_match * (snapshot.commit_width > 0) * (0.5 + np.exp(-snapshot.commit_years / 6))
    return share_of_best(snapshot.to_files(top_shares(scores, 100, 3) * matches.commit_match.max()), 0.3)


def recent_similar_commit(matches: ReportMatches) -> Floats:
    """The best match among the file's recent commits. New code has the most faults."""
    snapshot = matches.snapshot
    scores = matches.commit_match * np.exp(-3 * snapshot.commit_years) * np.maximum(snapshot.commit_width, 1) ** -0.3
    return maxima(snapshot.change_file, scores[snapshot.change_commit], matches.file_count)


def title_in_history(matches: ReportMatches) -> Floats:
    """Matches the title against all of a file's commit messages, which describe it in everyday words."""
    snapshot, commits = matches.snapshot, matches.commit_words
    kept = (matches.title[commits.which] > 0) & (snapshot.commit_width[commits.documents] <= FOCUSED_COMMIT)
    widths = snapshot.commit_width[commits.documents[kept]]
    first = snapshot.change_commit.searchsorted(commits.documents[kept])
    # For each kept commit, the indices of its changes: first, first + 1, and so on for its width.
    changes = np.repeat(first - (widths.cumsum() - widths), widths) + np.arange(widths.sum())
    which = np.repeat(commits.which[kept], widths)
    tally = KeyCounts(which, snapshot.change_file[changes], len(matches.title), matches.file_count)
    return share_of_best(tally.likelihood(matches.title, snapshot.history_length, 500), 3)


def changes_with_similar_tests(matches: ReportMatches) -> Floats:
    """Finds the tests that read like the report, and favours the files that were committed with them."""
    snapshot, tests, names = matches.snapshot, matches.snapshot.tests, matches.query.names
    hits = tests.names.find(names.keys)
    by_name = KeyCounts(hits.which, hits.rows, len(names.keys), len(tests.file)).bm25(
        names.overall, tests.names.lengths, 0.5
    )
    by_word = matches.by_row(tests.terms).bm25(matches.weights, tests.terms.lengths, 0.5)
    match = maxima(tests.file, share_of_best(by_name, 1) + share_of_best(by_word, 1), len(tests.files))
    commits, changed = snapshot.test_change_commit, snapshot.test_change_file
    per_change = top_shares(match, 12, 5) / (sums(changed, snapshot.commit_width[commits] > 0, len(tests.files)) + 2)
    weights = sums(commits, per_change[changed] / np.bincount(commits)[commits], len(snapshot.log))
    return share_of_best(snapshot.to_files(weights) / np.sqrt(snapshot.churn + 3), 0.01)


def imported_by_likely(matches: ReportMatches) -> Floats:
    """Files that match the report import names that this file defines."""
    snapshot = matches.snapshot
    parts = snapshot.to_definitions(snapshot.imported_name, matches.rough_probability[snapshot.importer])
    return share_of_best(np.sqrt(sums(matches.code.part_file, parts, matches.file_count)), 0.1)


def beside_likely(matches: ReportMatches) -> Floats:
    """Other files in the same folder match the report."""
    folders = matches.snapshot.folder
    return np.sqrt(np.maximum(np.bincount(folders, matches.rough_probability)[folders] - matches.rough_probability, 0))


def main_language(matches: ReportMatches) -> Floats:
    """How much of the repository's activity is in files with this suffix."""
    snapshot = matches.snapshot
    activity = np.bincount(snapshot.language, snapshot.churn + 0.1)
    shares: Floats = np.sqrt(activity / activity.max())[snapshot.language]
    return shares


def widely_imported(matches: ReportMatches) -> Floats:
    return np.log1p(matches.snapshot.fan_in) / 5


def share_of_comments(matches: ReportMatches) -> Floats:
    code = matches.code
    return 1 - (sums(code.part_file, code.part_code_length, matches.file_count) + 1) / (code.file_length + 1)


def is_aside(matches: ReportMatches) -> Bools:
    """The file is an example, tooling or vendored code."""
    flags: Bools = matches.code.roles == FileRole.AUXILIARY
    return flags


def is_resource(matches: ReportMatches) -> Bools:
    flags: Bools = matches.code.roles == FileRole.RESOURCE
    return flags


EVIDENCE: tuple[Signal, ...] = (
    words, title_words, pasted_words, error_words, home_of_words, path_words, quotation,
    uses_title_names, defines_named, name_coverage, two_calls_below,
    innermost_frame, in_trace, mentioned,
    similar_commits, recent_similar_commit, title_in_history, changes_with_similar_tests,
    imported_by_likely, beside_likely,
)  # fmt: skip
TRAITS: tuple[Signal, ...] = (main_language, widely_imported, share_of_comments, is_aside, is_resource)
