"""Whether a report points into this repository at all. Ranking cannot tell: some file always comes first.

Each signal is on a scale that does not depend on the repository's size.
"""

from collections.abc import Callable
from math import log1p

import numpy as np

from servers.git.ranking.files.matches import ReportMatches
from servers.git.ranking.files.query import ReportField
from servers.git.ranking.index.keys import Bools, Ints


def title_found(matches: ReportMatches) -> float:
    """The share of the title's words in the best-matching file."""
    return _share_of_title(matches, _words_of_best(matches))


def words_known(matches: ReportMatches) -> float:
    """The share of the report's words that occur anywhere in the code."""
    weights = np.minimum(matches.weights, 1) * (matches.query.terms.weights[ReportField.RELATED] == 0)
    return float(weights[matches.file_words.document_frequency > 0].sum() / (weights.sum() + 1))


def names_known(matches: ReportMatches) -> float:
    names = matches.query.names
    is_defined = np.bincount(matches.definitions[1], minlength=len(names.keys)) > 0
    return log1p(np.minimum(names.overall, 1)[is_defined].sum())


def title_in_names(matches: ReportMatches) -> float:
    """The share of the title's words in that file's path, or in the names that it defines."""
    file, paths, labels = matches.rough_probability.argmax(), matches.path_words, matches.label_words
    found = np.zeros(len(matches.title), np.bool_)
    found[paths.which[paths.documents == file]] = True
    found[labels.which[matches.code.part_file[labels.documents] == file]] = True
    return _share_of_title(matches, found)


def stands_out(matches: ReportMatches) -> float:
    return float(matches.rough_probability.max())


def file_mentioned(matches: ReportMatches) -> float:
    return float(bool(matches.mentions))


def detail(matches: ReportMatches) -> float:
    """How many clues the best-matching file answers to. Not fitted, as real bug reports never have too few."""
    which = _words_of_best(matches)
    which = which[matches.query.terms.weights[ReportField.RELATED, which] == 0]
    return float(np.minimum(matches.weights[which], 1).sum() + names_known(matches) + 2 * file_mentioned(matches))


def frame_odds(matches: ReportMatches) -> float:
    """How much a frame here multiplies the odds. Many repositories have a src/index.js; few have its function too."""
    return max((500 if place.has_function else 50 for place, _ in matches.trace_frames), default=0)


def _words_of_best(matches: ReportMatches) -> Ints:
    return matches.words_of(int(matches.rough_probability.argmax()))


def _share_of_title(matches: ReportMatches, found: Ints | Bools) -> float:
    title = np.minimum(matches.title, 1)
    return float(title[found].sum() / (title.sum() + 1))


EVIDENCE: tuple[Callable[[ReportMatches], float], ...] = (
    title_found, title_in_names, words_known, names_known, stands_out, file_mentioned,
)  # fmt: skip
