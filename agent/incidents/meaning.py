"""What a text is about, as the sum of its words' vectors. Words of like meaning are close, in any of six languages."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]  # one, or a row for each

TABLE_FILE = "meaning.npz"  # `python -m evals fit-meaning` writes it
DIMENSIONS = 128
SHORTEST_PART = 4  # letters, of a word that is not in the table
LONGEST_PART = 20

WORD = re.compile("[a-z]+|[\u3040-\u30ff\u4e00-\u9fff]+")
_ACCENTS_AND_APOSTROPHES = re.compile("[\u0300-\u036f'\u2019]")


def meaning_of(text: str) -> Vectors:
    """Of length 1, so that the product of two is their closeness. All zeros if no word is known."""
    if not text:  # spares loading the table
        return np.zeros(DIMENSIONS, np.float32)
    rows, vectors = _table()
    return unit(vectors[rows_in(text, rows)].sum(axis=0, dtype=np.float32))


def unit(vectors: Vectors) -> Vectors:
    lengths = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    scaled: Vectors = vectors / np.maximum(lengths, 1e-6)
    return scaled


def folded(text: str) -> str:
    """In lower case, with no accents."""
    plain = _ACCENTS_AND_APOSTROPHES.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", plain).casefold()


def rows_in(text: str, rows: Mapping[str, int]) -> list[int]:
    """A word counts once, however often it is repeated."""
    return sorted({rows[part] for word in set(WORD.findall(folded(text))) for part in _known_parts(word, rows)})


def _known_parts(word: str, rows: Mapping[str, int]) -> Iterator[str]:
    """The longest from left to right. This drops endings, and splits compounds and Japanese."""
    shortest = min(SHORTEST_PART, len(word)) if word.isascii() else 1
    start = 0
    while start < len(word):
        ends = range(min(len(word), start + LONGEST_PART), start + shortest - 1, -1)
        part = next((word[start:end] for end in ends if word[start:end] in rows), "")
        if part:
            yield part
        start += len(part) or 1


@cache
def _table() -> tuple[dict[str, int], NDArray[np.int8]]:
    with np.load(Path(__file__).with_name(TABLE_FILE)) as arrays:
        words = arrays["words"].tobytes().decode().split()
        return {word: row for row, word in enumerate(words)}, arrays["vectors"]
