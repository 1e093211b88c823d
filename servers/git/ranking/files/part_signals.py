"""The signals that rank the parts of a file, mostly from 0 to 1. A signal's name is its key in the weights."""

from collections.abc import Callable

import numpy as np

from servers.git.ranking.files.matches import ReportMatches
from servers.git.ranking.index.keys import Bools, Floats, find_keys
from servers.git.ranking.index.scoring import maxima, share_of_best, sums

Signal = Callable[[ReportMatches], Floats | Bools]


def words(matches: ReportMatches) -> Floats:
    return matches.part_match


def related_words(matches: ReportMatches) -> Floats:
    return share_of_best(matches.part_words.bm25(matches.related, matches.code.part_length), 3)


def subject_words(matches: ReportMatches) -> Floats:
    """Favours words that the project uses in its definitions' names or in a few of its commit messages."""
    commits = matches.commit_words
    in_commits = commits.rarity / commits.rarity.max(initial=1) * (commits.document_frequency > 0)
    weights = matches.weights * (in_commits + 0.5 * (matches.label_words.document_frequency > 0))
    return share_of_best(matches.part_words.bm25(weights, matches.code.part_length), 3)


def distinctive_words(matches: ReportMatches) -> Floats:
    """Words that few other parts of the same file have."""
    in_parts, code = matches.part_words, matches.code
    in_file = code.part_file[in_parts.documents].astype(np.int64) * len(matches.weights) + in_parts.which
    _, group, parts_with_word = np.unique(in_file, return_inverse=True, return_counts=True)
    scores = (
        (matches.weights * np.sqrt(in_parts.rarity))[in_parts.which]
        * np.log1p(in_parts.counts)
        / np.sqrt(parts_with_word[group])
    )
    return share_of_best(sums(in_parts.documents, scores, matches.part_count) / (code.part_length + 50) ** 0.2, 1)


def best_line(matches: ReportMatches) -> Floats:
    return share_of_best(maxima(matches.code.line_part[matches.lines], matches.line_match, matches.part_count), 3)


def quotation(matches: ReportMatches) -> Floats:
    return np.log1p(maxima(matches.code.line_part[matches.quote_lines], matches.quote_strength, matches.part_count))


def name_in_title(matches: ReportMatches) -> Floats:
    weights = matches.title + matches.related
    return share_of_best(matches.label_words.bm25(weights, matches.code.labels.lengths), 3)


def class_in_title(matches: ReportMatches) -> Floats:
    return name_in_title(matches).take(matches.code.part_outer)


def name_coverage(matches: ReportMatches) -> Floats:
    """How much of the part's name the report has, in any spelling."""
    shares: Floats = matches.label_words.total(np.minimum(matches.weights, 1.5)) / (matches.code.labels.lengths + 1)
    return shares


def class_named(matches: ReportMatches) -> Floats:
    """The report names the class around the part."""
    return np.log1p(matches.named).take(matches.code.part_outer)


def named_with_class(matches: ReportMatches) -> Floats:
    """1 for `Cart.total`, and a half if the report has `Cart` and `total` apart."""
    code, query, values = matches.code, matches.query, np.zeros(matches.part_count)
    parts, _ = matches.definitions
    for part in parts[find_keys(code.outer_symbol[parts], query.names.keys)[0]]:
        values[part] = 1 if (code.outer_symbol[part], code.symbol[part]) in query.members else 0.5
    return values


def called_by_named(matches: ReportMatches) -> Floats:
    """Reports name the public function, and the fault is often one call below it."""
    return share_of_best(matches.called, 0.1)


def two_calls_below(matches: ReportMatches) -> Floats:
    return share_of_best(matches.called_indirectly, 0.05)


def in_trace(matches: ReportMatches) -> Floats:
    values = np.zeros(matches.part_count)
    for position, depth in matches.trace_frames:
        if position.part is not None:
            part = matches.code.part_counted_as[position.part]
            values[part] = max(values[part], 1 / (1 + depth))
    return values


def line_cited(matches: ReportMatches) -> Floats:
    values = np.zeros(matches.part_count)
    cited = [position.part for positions in matches.mentions for position in positions if position.part is not None]
    values[matches.code.part_counted_as[cited]] = 1
    return values


def size(matches: ReportMatches) -> Floats:
    return np.log1p(matches.code.part_code_lines) / 4


def is_overridden(matches: ReportMatches) -> Floats:
    """Many parts have this name, as with a constructor or a hook. Those are where behaviour tends to differ."""
    return np.log(matches.snapshot.name_frequency) / 4


# Evidence may only raise a score. A trait, which does not depend on the report, may also lower it.
EVIDENCE: tuple[Signal, ...] = (
    words, related_words, subject_words, distinctive_words, best_line, quotation,
    name_in_title, class_in_title, name_coverage, class_named, named_with_class,
    called_by_named, two_calls_below, in_trace, line_cited,
)  # fmt: skip
TRAITS: tuple[Signal, ...] = (size, is_overridden)
