"""Whether a report points into this repository at all. Ranking cannot tell: some file always comes first.

Each signal is on a scale that does not depend on the repository's size.
"""

from collections.abc import Callable
from math import log1p

import numpy as np

from servers.git.ranking.files.clues import Field
from servers.git.ranking.files.search import Search
from servers.git.ranking.index.streams import Flags, Ints


def title_found(search: Search) -> float:
    """The share of the title's words in the best-matching file."""
    return _share_of_title(search, _words_of_best(search))


def words_known(search: Search) -> float:
    """The share of the report's words that occur anywhere in the code."""
    weights = np.minimum(search.weights, 1) * (search.clues.terms.weights[Field.RELATED] == 0)
    return float(weights[search.file_words.spread > 0].sum() / (weights.sum() + 1))


def names_known(search: Search) -> float:
    names = search.clues.names
    is_defined = np.bincount(search.definitions[1], minlength=len(names.keys)) > 0
    return log1p(np.minimum(names.overall, 1)[is_defined].sum())


def title_in_names(search: Search) -> float:
    """The share of the title's words in that file's path, or in the names that it defines."""
    file, paths, labels = search.first_guess.argmax(), search.path_words, search.label_words
    found = np.zeros(len(search.title), np.bool_)
    found[paths.which[paths.documents == file]] = True
    found[labels.which[search.code.part_file[labels.documents] == file]] = True
    return _share_of_title(search, found)


def stands_out(search: Search) -> float:
    return float(search.first_guess.max())


def file_mentioned(search: Search) -> float:
    return float(bool(search.mentions))


def detail(search: Search) -> float:
    """How many clues the best-matching file answers to. Not fitted, as real bug reports never have too few."""
    which = _words_of_best(search)
    which = which[search.clues.terms.weights[Field.RELATED, which] == 0]
    return float(np.minimum(search.weights[which], 1).sum() + names_known(search) + 2 * file_mentioned(search))


def frame_odds(search: Search) -> float:
    """How much a frame here multiplies the odds. Many repositories have a src/index.js; few have its function too."""
    return max((500 if place.has_function else 50 for place, _ in search.sightings), default=0)


def _words_of_best(search: Search) -> Ints:
    return search.words_of(int(search.first_guess.argmax()))


def _share_of_title(search: Search, found: Ints | Flags) -> float:
    title = np.minimum(search.title, 1)
    return float(title[found].sum() / (title.sum() + 1))


EVIDENCE: tuple[Callable[[Search], float], ...] = (
    title_found, title_in_names, words_known, names_known, stands_out, file_mentioned,
)  # fmt: skip
