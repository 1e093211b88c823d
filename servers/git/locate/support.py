"""Whether a report points into this repository at all. Ranking cannot tell: some file always comes first.

Each signal is on a scale that does not depend on the repository's size.
"""

from collections.abc import Callable
from math import log1p

import numpy as np

from servers.git.locate.clues import Field
from servers.git.locate.search import Search
from servers.git.locate.streams import Ints


def telling_words(search: Search) -> float:
    """How many of the report's words the best-matching file has, counting a word for less the more files have it."""
    which = _words_of_best(search)
    rarity = 1 - np.log(search.file_words.spread[which]) / np.log(search.files + 1)
    return log1p(np.minimum(search.weights[which], 1) @ rarity)


def title_found(search: Search) -> float:
    title = np.minimum(search.title, 1)
    return float(title[_words_of_best(search)].sum() / (title.sum() + 1))


def words_known(search: Search) -> float:
    """The share of the report's words that occur anywhere in the code."""
    weights = np.minimum(search.weights, 1) * (search.clues.terms.weights[Field.RELATED] == 0)
    return float(weights[search.file_words.spread > 0].sum() / (weights.sum() + 1))


def names_known(search: Search) -> float:
    names = search.clues.names
    is_defined = np.bincount(search.definitions[1], minlength=len(names.keys)) > 0
    return log1p(np.minimum(names.overall, 1)[is_defined].sum())


def pointed_at(search: Search) -> float:
    """A frame or a path of the report is in this repository."""
    return float(bool(search.sightings or search.mentions))


def _words_of_best(search: Search) -> Ints:
    return search.words_of(int(search.first_guess.argmax()))


EVIDENCE: tuple[Callable[[Search], float], ...] = (
    telling_words, title_found, words_known, names_known, pointed_at,
)  # fmt: skip
