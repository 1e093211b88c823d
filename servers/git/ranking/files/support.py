"""The signals for whether a report is about this repository at all.

The ranking cannot tell, since some file always comes first. No signal's scale depends on the repository's size.
"""

from collections.abc import Callable
from math import log1p

import numpy as np

from servers.git.ranking.files.matches import ReportMatches
from servers.git.ranking.index.keys import Bools, Ints


def title_found(matches: ReportMatches) -> float:
    """The share of the title's words in the best-matching file."""
    return _share_of_title(matches, _words_of_best(matches))


def words_known(matches: ReportMatches) -> float:
    """The share of the report's words that occur anywhere in the code."""
    weights = np.minimum(matches.weights, 1) * (matches.related == 0)
    return float(weights[matches.file_words.document_frequency > 0].sum() / (weights.sum() + 1))


def names_known(matches: ReportMatches) -> float:
    """Grows with the number of the report's identifiers that the code defines."""
    names = matches.query.names
    is_defined = np.bincount(matches.definitions[1], minlength=len(names.keys)) > 0
    return log1p(np.minimum(names.overall, 1)[is_defined].sum())


def title_in_names(matches: ReportMatches) -> float:
    """The share of the title's words in the best-matching file's path, or in the names that it defines."""
    file, paths, labels = matches.rough_probability.argmax(), matches.path_words, matches.label_words
    found = np.zeros(len(matches.title), np.bool_)
    found[paths.which[paths.documents == file]] = True
    found[labels.which[matches.code.part_file[labels.documents] == file]] = True
    return _share_of_title(matches, found)


def stands_out(matches: ReportMatches) -> float:
    """The rough probability of the best-matching file."""
    return float(matches.rough_probability.max())


def file_mentioned(matches: ReportMatches) -> float:
    return float(bool(matches.mentions))


def detail(matches: ReportMatches) -> float:
    """Roughly how many of the report's words, names and paths match. It keeps a vague report's confidence low.

    It has no fitted weight, because the training reports are never vague.
    """
    which = _words_of_best(matches)
    which = which[matches.related[which] == 0]
    return float(np.minimum(matches.weights[which], 1).sum() + names_known(matches) + 2 * file_mentioned(matches))


def frame_odds(matches: ReportMatches) -> float:
    """The factor by which a stack frame in this repository multiplies the odds, or 0 with no such frame.

    A matching function counts for more: many repositories have a src/index.js, but few have the same function in it.
    """
    return max((500 if position.has_function else 50 for position, _ in matches.trace_frames), default=0)


def _words_of_best(matches: ReportMatches) -> Ints:
    return matches.words_of(int(matches.rough_probability.argmax()))


def _share_of_title(matches: ReportMatches, found: Ints | Bools) -> float:
    title = np.minimum(matches.title, 1)
    return float(title[found].sum() / (title.sum() + 1))


EVIDENCE: tuple[Callable[[ReportMatches], float], ...] = (
    title_found, title_in_names, words_known, names_known, stands_out, file_mentioned,
)  # fmt: skip
