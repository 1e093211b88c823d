"""What makes one file likelier than another, beside its best function. Each signal gives a value for every file."""

import numpy as np

from servers.git.ranking.files import part_signals
from servers.git.ranking.files.clues import Field
from servers.git.ranking.files.part_signals import Signal
from servers.git.ranking.files.search import Search
from servers.git.ranking.index.roles import Role
from servers.git.ranking.index.scoring import Tally, leaders, maxima, relative, sums
from servers.git.ranking.index.snapshot import FOCUSED_COMMIT
from servers.git.ranking.index.streams import Flags, Floats


def words(search: Search) -> Floats:
    return search.file_match


def title_words(search: Search) -> Floats:
    return relative(search.file_words.likelihood(search.title, search.code.file_length, 2000), 3)


def pasted_words(search: Search) -> Floats:
    return relative(search.file_words.bm25(search.clues.terms.weights[Field.CODE], search.code.file_length), 3)


def error_words(search: Search) -> Floats:
    scores = search.part_words.bm25(search.clues.terms.weights[Field.ERROR], search.code.part_length)
    return relative(search.best_in_file(scores), 3)


def home_of_words(search: Search) -> Floats:
    """The file's share of all the uses of each word."""
    tally = search.file_words
    per_use = search.weights * tally.rarity / (tally.uses() + 3)
    return relative(sums(tally.documents, per_use[tally.which] * tally.counts, search.files), 1)


def path_words(search: Search) -> Floats:
    weights = search.weights * np.sqrt(search.file_words.rarity)
    return relative(search.path_words.bm25(weights, search.code.paths.lengths), 2)


def quotation(search: Search) -> Floats:
    return search.best_in_file(part_signals.quotation(search))


def uses_title_names(search: Search) -> Floats:
    return relative(search.file_names.bm25(search.clues.names.weights[Field.TITLE], search.code.file_length, 0.5), 3)


def defines_named(search: Search) -> Floats:
    return relative(sums(search.code.part_file, search.named, search.files), 0.5)


def name_coverage(search: Search) -> Floats:
    return search.best_in_file(part_signals.name_coverage(search))


def two_calls_below(search: Search) -> Floats:
    return search.best_in_file(part_signals.two_calls_below(search))


def innermost_frame(search: Search) -> Floats:
    values = np.zeros(search.files)
    values[[place.file for place, depth in search.sightings if depth == 0]] = 1
    return values


def in_trace(search: Search) -> Floats:
    values = np.zeros(search.files)
    for place, depth in search.sightings:
        values[place.file] = max(values[place.file], 1 / (1 + depth))
    return values


def mentioned(search: Search) -> Floats:
    """The more files a report mentions, the less each mention says."""
    values = np.zeros(search.files)
    for places in search.mentions:
        for place in places:
            values[place.file] = max(values[place.file], 1 / len(places))
    shares: Floats = values / max(values.sum(), 1) ** 0.5
    return shares


def similar_commits(search: Search) -> Floats:
    snapshot = search.snapshot
    scores = search.commit_match * (snapshot.commit_width > 0) * (0.5 + np.exp(-snapshot.commit_years / 6))
    return relative(snapshot.to_files(leaders(scores, 100, 3) * search.commit_match.max()), 0.3)


def recent_similar_commit(search: Search) -> Floats:
    """New code has the most faults."""
    snapshot = search.snapshot
    scores = search.commit_match * np.exp(-3 * snapshot.commit_years) * np.maximum(snapshot.commit_width, 1) ** -0.3
    return maxima(snapshot.change_file, scores[snapshot.change_commit], search.files)


def title_in_history(search: Search) -> Floats:
    """The messages of a file's commits, read as one text, describe it in the words that people use."""
    snapshot, commits = search.snapshot, search.commit_words
    kept = (search.title[commits.which] > 0) & (snapshot.commit_width[commits.documents] <= FOCUSED_COMMIT)
    widths = snapshot.commit_width[commits.documents[kept]]
    first = snapshot.change_commit.searchsorted(commits.documents[kept])
    changes = np.repeat(first - (widths.cumsum() - widths), widths) + np.arange(widths.sum())
    which = np.repeat(commits.which[kept], widths)
    tally = Tally(which, snapshot.change_file[changes], len(search.title), search.files)
    return relative(tally.likelihood(search.title, snapshot.history_length, 500), 3)


def changes_with_similar_tests(search: Search) -> Floats:
    """A report reads like the tests of the feature, and those tests are changed along with its code."""
    snapshot, tests, names = search.snapshot, search.snapshot.tests, search.clues.names
    hits = tests.names.find(names.keys)
    by_name = Tally(hits.which, hits.rows, len(names.keys), len(tests.file)).bm25(
        names.overall, tests.names.lengths, 0.5
    )
    by_word = search.by_row(tests.terms).bm25(search.weights, tests.terms.lengths, 0.5)
    match = maxima(tests.file, relative(by_name, 1) + relative(by_word, 1), len(tests.files))
    commits, changed = snapshot.test_change_commit, snapshot.test_change_file
    per_change = leaders(match, 12, 5) / (sums(changed, snapshot.commit_width[commits] > 0, len(tests.files)) + 2)
    weights = sums(commits, per_change[changed] / np.bincount(commits)[commits], len(snapshot.log))
    return relative(snapshot.to_files(weights) / np.sqrt(snapshot.churn + 3), 0.01)


def imported_by_likely(search: Search) -> Floats:
    snapshot = search.snapshot
    parts = snapshot.to_definitions(snapshot.imported_name, search.first_guess[snapshot.importer])
    return relative(np.sqrt(sums(search.code.part_file, parts, search.files)), 0.1)


def beside_likely(search: Search) -> Floats:
    folders = search.snapshot.folder
    return np.sqrt(np.maximum(np.bincount(folders, search.first_guess)[folders] - search.first_guess, 0))


def main_language(search: Search) -> Floats:
    snapshot = search.snapshot
    activity = np.bincount(snapshot.language, snapshot.churn + 0.1)
    shares: Floats = np.sqrt(activity / activity.max())[snapshot.language]
    return shares


def widely_imported(search: Search) -> Floats:
    return np.log1p(search.snapshot.fan_in) / 5


def share_of_comments(search: Search) -> Floats:
    code = search.code
    return 1 - (sums(code.part_file, code.part_code_length, search.files) + 1) / (code.file_length + 1)


def is_aside(search: Search) -> Flags:
    flags: Flags = search.code.roles == Role.ASIDE
    return flags


def is_resource(search: Search) -> Flags:
    flags: Flags = search.code.roles == Role.RESOURCE
    return flags


EVIDENCE: tuple[Signal, ...] = (
    words, title_words, pasted_words, error_words, home_of_words, path_words, quotation,
    uses_title_names, defines_named, name_coverage, two_calls_below,
    innermost_frame, in_trace, mentioned,
    similar_commits, recent_similar_commit, title_in_history, changes_with_similar_tests,
    imported_by_likely, beside_likely,
)  # fmt: skip
TRAITS: tuple[Signal, ...] = (main_language, widely_imported, share_of_comments, is_aside, is_resource)
