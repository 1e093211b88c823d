"""Sentences as hashed n-grams of characters and of words. Fitted weights hold only for this exact code."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint32]
Indexes = NDArray[np.intp]

CHARACTER_GRAMS = (3, 4, 5)
UNSPACED_GRAMS = (1, 2)  # Japanese has no spaces, and its words are one or two characters long
FIRST_UNSPACED = 0x3040

_BASE = 0x9E3779B97F4A7C15
_INVERSE = pow(_BASE, -1, 2**64)
# Redaction turns an address into a placeholder, so both are dropped and a text reads the same before and after.
_DROPPED = re.compile(
    r"\[[a-z_]+(?:-\d+)?\](?:@[\w.-]+)?|https?://\S+|(?<![\w.+-])[\w.+-]+@[\w.-]+|[\u0300-\u036f'\u2019]"
)
_TOKEN = re.compile(r"[^\W\d_]+|\d+|[?!\n$€£%^]")
_NUMBER = re.compile(r"\d+")


class Grams(NamedTuple):
    """One entry for each n-gram in a text, repeats included."""

    hashes: Hashes
    sentence: Indexes
    is_word: NDArray[np.bool_]  # made of one or two whole words


def hashed_grams(sentences: Sequence[str]) -> Grams:
    text = _normalised(sentences)
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.uint64)
    breaks = np.concatenate([[0], np.cumsum(codes == ord("\n"))])
    spaces, unspaced = np.flatnonzero(codes == ord(" ")), np.flatnonzero(codes >= FIRST_UNSPACED)

    spans = [(spaces[:-size], spaces[size:] + 1) for size in (1, 2)]
    word_grams = sum(len(starts) for starts, _ in spans)
    spans += [(np.arange(len(codes) - size + 1), np.arange(size, len(codes) + 1)) for size in CHARACTER_GRAMS]
    spans += [(unspaced, unspaced + size) for size in UNSPACED_GRAMS]
    starts, ends = (np.concatenate(side) for side in zip(*spans, strict=True))
    is_word = np.arange(len(starts)) < word_grams

    # A polynomial hash, which gives every span's value from one running sum.
    sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(codes * _powers(_BASE, len(codes)))])
    values = (sums[ends] - sums[starts]) * _powers(_INVERSE, len(codes))[starts] + is_word.astype(np.uint64)
    hashes = ((values * np.uint64(_BASE)) >> np.uint64(32)).astype(np.uint32)
    in_one_sentence = breaks[starts] == breaks[ends]
    return Grams(hashes[in_one_sentence], breaks[starts][in_one_sentence], is_word[in_one_sentence])


def _normalised(sentences: Sequence[str]) -> str:
    """Lower case, with no accents, a space around each word, and a line for each sentence, which starts with ^."""
    text = "\n".join("^" + sentence.replace("\n", " ") for sentence in sentences)
    plain = unicodedata.normalize("NFC", _DROPPED.sub("", unicodedata.normalize("NFKD", text).casefold()))
    return f" {' '.join(_TOKEN.findall(_NUMBER.sub('0', plain)))} "


def _powers(base: int, count: int) -> NDArray[np.uint64]:
    return np.cumprod(np.full(count, base, np.uint64), dtype=np.uint64)
