"""The signals that rank files. Each gives a value for every file, and its name is its key in the weights."""

import numpy as np

from servers.git.ranking.files import part_signals
from servers.git.ranking.files.matches import ReportMatches
from servers.git.ranking.files.part_signals import Signal
from servers.git.ranking.files.query import ReportField
from servers.git.ranking.index.keys import Bools, Floats, keys_of_word_list, top_indices
from servers.git.ranking.index.roles import FileRole
from servers.git.ranking.index.scoring import KeyCounts, maxima, share_of_best, sums, top_shares

APPEARANCE_WORDS = """
align button color colour contrast cropped css cut dark flicker font height hidden icon layout margin misaligned narrow
overflow overlap padding pixel px screen scroll scrollbar spacing style theme unreadable visible wide width wrap
"""


def words(matches: ReportMatches) -> Floats:
    return matches.file_match


def title_words(matches: ReportMatches) -> Floats:
    return share_of_best(matches.file_words.likelihood(matches.title, matches.code.file_length, 2000), 3)


def telling_words(matches: ReportMatches) -> Floats:
    """Weighs each word by this project's history: when a commit message has it, does the changed file have it too?"""
    in_code, in_history, churn = matches.file_words, matches.history_words, matches.snapshot.churn
    count = len(matches.weights)
    agree = np.isin(in_history.pairs, in_code.pairs, assume_unique=True)
    when_said = (sums(in_history.which, in_history.counts * agree, count) + 0.6) / (in_history.uses() + 2)
    by_chance = np.minimum((sums(in_code.which, churn[in_code.documents], count) + 0.5) / (churn.sum() + 1), 0.95)
    log_odds = np.log(when_said / (1 - when_said) * (1 - by_chance) / by_chance)
    weights = matches.weights * log_odds.clip(0) / in_code.rarity.clip(0.1)  # in place of the word's rarity
    return share_of_best(in_code.bm25(weights, matches.code.file_length, 0.5), 3) ** 2


def path_words(matches: ReportMatches) -> Floats:
    weights = matches.weights * np.sqrt(matches.file_words.rarity)
    return share_of_best(matches.path_words.bm25(weights, matches.code.paths.lengths), 2)


def title_in_file_name(matches: ReportMatches) -> Floats:
    names = matches.code.file_name_terms
    return share_of_best(matches.by_row(names).bm25(matches.title + matches.related, names.lengths), 2)


def quotation(matches: ReportMatches) -> Floats:
    return matches.best_in_file(part_signals.quotation(matches))


def uses_title_names(matches: ReportMatches) -> Floats:
    return share_of_best(
        matches.file_names.bm25(matches.query.names.weights[ReportField.TITLE], matches.code.file_length, 0.5), 3
    )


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


def similar_commit(matches: ReportMatches) -> Floats:
    """The best match among the messages of the file's commits."""
    snapshot = matches.snapshot
    scores = matches.commit_match**2 * np.maximum(snapshot.commit_width, 1) ** -0.4
    return maxima(snapshot.change_file, scores[snapshot.change_commit], matches.file_count)


def recent_similar_commit(matches: ReportMatches) -> Floats:
    """The best match among the file's recent commits. New code has the most faults."""
    snapshot = matches.snapshot
    scores = matches.commit_match * np.exp(-3 * snapshot.commit_years) * np.maximum(snapshot.commit_width, 1) ** -0.3
    return maxima(snapshot.change_file, scores[snapshot.change_commit], matches.file_count)


def words_in_history(matches: ReportMatches) -> Floats:
    """Matches the report against all of a file's commit messages, which describe it in everyday words."""
    return share_of_best(matches.history_words.likelihood(matches.weights, matches.snapshot.history_length, 500), 3)


def title_in_history(matches: ReportMatches) -> Floats:
    weights = matches.title + matches.related / 2
    return share_of_best(matches.history_words.bm25(weights, matches.snapshot.history_length, 0.5), 3) ** 2


def changes_with_similar_tests(matches: ReportMatches) -> Floats:
    """Finds the tests that read like the report, and favours the files that were committed with them."""
    snapshot, tests, names = matches.snapshot, matches.snapshot.tests, matches.query.names
    by_name = KeyCounts.by_row(tests.names, names.keys).bm25(names.overall, tests.names.lengths, 0.5)
    by_word = matches.by_row(tests.terms).bm25(matches.weights, tests.terms.lengths, 0.5)
    match = maxima(tests.file, share_of_best(by_name, 1) + share_of_best(by_word, 1), len(tests.files))
    commits, changed = snapshot.test_change_commit, snapshot.test_change_file
    per_change = top_shares(match, 12, 5) / (sums(changed, snapshot.commit_width[commits] > 0, len(tests.files)) + 2)
    weights = sums(commits, per_change[changed] / np.bincount(commits)[commits], len(snapshot.log))
    return share_of_best(snapshot.to_files(weights) / np.sqrt(snapshot.churn + 3), 0.01)


def used_by_likely(matches: ReportMatches) -> Floats:
    """Files that match the report use names that this file defines."""
    likely = top_indices(matches.rough_probability, 10)
    names = [matches.code.names_from_elsewhere(file) for file in likely]
    counts = np.array([len(each) for each in names])
    weights = np.repeat(matches.rough_probability[likely] / np.sqrt(counts + 10), counts)
    parts = matches.snapshot.to_definitions(np.concatenate(names), weights)
    return share_of_best(sums(matches.code.part_file, parts, matches.file_count), 0.001)


def beside_likely(matches: ReportMatches) -> Floats:
    """Other files in the same folder match the report."""
    folders = matches.snapshot.folder
    return np.sqrt(np.maximum(np.bincount(folders, matches.rough_probability)[folders] - matches.rough_probability, 0))


def draws_the_screen(matches: ReportMatches) -> Floats:
    """The report is about how something looks, and the file is a template, a style sheet or a browser's script."""
    terms = matches.query.terms
    looks = terms.weights[: ReportField.CODE, terms.positions(keys_of_word_list(APPEARANCE_WORDS))].sum(axis=0)
    strength = min(float(np.minimum(looks, 2).sum()) / 4, 1) ** 2
    return np.where(matches.snapshot.is_front_end, strength, 0.0)


def main_language(matches: ReportMatches) -> Floats:
    """How much of the repository's activity is in files with this suffix."""
    snapshot = matches.snapshot
    activity = np.bincount(snapshot.language, snapshot.churn + 0.1)
    shares: Floats = np.sqrt(activity / activity.max())[snapshot.language]
    return shares


def unmentioned_name(matches: ReportMatches) -> Floats:
    """The file's name has rare words that the report lacks, so it is about something else."""
    names = matches.code.file_name_terms
    rarity = matches.code.file_name_rarity.copy()
    rarity[names.find(matches.query.terms.keys).at] = 0
    return sums(names.rows, rarity, matches.file_count) / 10


def age(matches: ReportMatches) -> Floats:
    snapshot = matches.snapshot
    years = maxima(snapshot.change_file, snapshot.commit_years[snapshot.change_commit], matches.file_count)
    return np.log1p(12 * years) / 4


def lines_in_functions(matches: ReportMatches) -> Floats:
    code = matches.code
    return np.log1p(sums(code.part_file, code.part_code_lines * code.is_function, matches.file_count)) / 6


def share_of_comments(matches: ReportMatches) -> Floats:
    code = matches.code
    return 1 - (sums(code.part_file, code.part_code_length, matches.file_count) + 1) / (code.file_length + 1)


def is_aside(matches: ReportMatches) -> Bools:
    """The file is an example, tooling, a migration or vendored code."""
    flags: Bools = matches.code.roles == FileRole.AUXILIARY
    return flags


def is_resource(matches: ReportMatches) -> Bools:
    flags: Bools = matches.code.roles == FileRole.RESOURCE
    return flags


EVIDENCE: tuple[Signal, ...] = (
    words, title_words, telling_words, path_words, title_in_file_name, quotation,
    uses_title_names, name_coverage, two_calls_below,
    innermost_frame, in_trace, mentioned,
    similar_commit, recent_similar_commit, words_in_history, title_in_history, changes_with_similar_tests,
    used_by_likely, beside_likely, draws_the_screen,
)  # fmt: skip
TRAITS: tuple[Signal, ...] = (
    main_language, unmentioned_name, age, lines_in_functions, share_of_comments, is_aside, is_resource,
)  # fmt: skip
