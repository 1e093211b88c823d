"""Stores text as arrays of 32-bit hashes, called keys.

A *term* is a stemmed word or piece of an identifier. A *name* is an identifier exactly as it is spelt. Arrays of
several files are simply concatenated and searched by a scan, so no inverted index has to be merged.
"""

import re
import struct
import zlib
from array import array
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from servers.common.text.terms import LONGEST_WORD, stem, terms

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]

END_OF_ROW = bytes(4)
MOST_REMEMBERED_WORDS = 200_000
_SCAN_KEYS = 1 << 16  # at a time, so that the temporary arrays fit in the processor's cache
_QUICKLY_SORTED = 200  # fewer scores take less time to sort than to partition
_NEWLINE = b"\x01"
_SEPARATORS = bytes(byte if byte > 127 or re.match(rb"[\w(\n]", bytes([byte])) else 32 for byte in range(256))


def hash_key(text: str) -> int:
    """Never 0, which marks the end of a row."""
    return zlib.crc32(text.encode(errors="replace")) or 1


def pack_keys(texts: Iterable[str]) -> bytes:
    return array("I", map(hash_key, texts)).tobytes()


def distinct_keys(packed: bytes) -> bytes:
    return array("I", set(memoryview(packed).cast("I"))).tobytes()


def _packed_terms(word: str) -> bytes:
    """A word's search terms. `max_count`, `maxCount` and `maxcount` have one in common."""
    found = terms(word)
    if len(found) > 1 or "_" in word:
        found[:1] = [stem(whole.replace("_", "")) for whole in found[:1]]
    return pack_keys(found)


def _packed_name(word: str) -> bytes:
    return pack_keys([word.rstrip("(")]) if is_name(word) or word[1:].endswith("(") else b""


def is_name(word: str) -> bool:
    """True for a word with an underscore or a capital letter, which may be an identifier."""
    return 1 < len(word) <= LONGEST_WORD and ("_" in word or word != word.lower())


def split_words(text: bytes) -> list[bytes]:
    """The words of a text. A called name keeps its "(", and each line break becomes the word _NEWLINE."""
    return text.translate(_SEPARATORS).replace(b"(", b"( ").replace(b"\n", b" %b " % _NEWLINE).split()


class _Encoder(dict[bytes, bytes]):
    """Turns words into packed keys. It is a dict so that a word seen before costs no Python call."""

    def __init__(self, pack: Callable[[str], bytes]) -> None:
        self._pack = pack

    def __missing__(self, word: bytes) -> bytes:
        if len(self) > MOST_REMEMBERED_WORDS:
            self.clear()
        keys = self[word] = END_OF_ROW if word == _NEWLINE else self._pack(word.decode(errors="replace"))
        return keys

    def __call__(self, words: Iterable[bytes]) -> bytes:
        return b"".join(map(self.__getitem__, words))


encode_terms = _Encoder(_packed_terms)
encode_names = _Encoder(_packed_name)


def term_row(text: str) -> bytes:
    """The packed terms of a text, as one row."""
    return encode_terms(split_words(text.encode(errors="replace").replace(b"\n", b" "))) + END_OF_ROW


def term_keys(text: str) -> Ints:
    return join_to_array([term_row(text)])[:-1]


@cache
def keys_of_word_list(words: str) -> Ints:
    """The distinct terms of a constant, sorted."""
    return np.unique(term_keys(words))


def join_columns(*columns: bytes) -> bytes:
    """Packs several byte strings into one record, with their lengths first."""
    return struct.pack(f"={len(columns)}I", *map(len, columns)) + b"".join(columns)


def split_columns(records: Iterable[bytes], count: int) -> list[list[memoryview]]:
    """Undoes join_columns for many records: one list for each column, with an item for each record."""
    columns: list[list[memoryview]] = [[] for _ in range(count)]
    header = struct.Struct(f"={count}I")
    for record in records:
        view, start = memoryview(record), header.size
        for column, size in zip(columns, header.unpack_from(record), strict=True):
            column.append(view[start : start + size])
            start += size
    return columns


def join_to_array(parts: Iterable[bytes | memoryview], dtype: type[np.integer[Any]] = np.uint32) -> Ints:
    return np.frombuffer(b"".join(parts), dtype)


@dataclass(frozen=True)
class KeyHits:
    """Occurrences of the keys that were looked for, in the order of the text."""

    which: Ints  # an index into the keys that were looked for
    rows: Ints
    at: Ints  # the position in KeyRows.keys

    def where(self, keep: Bools) -> "KeyHits":
        return KeyHits(self.which[keep], self.rows[keep], self.at[keep])


@dataclass(frozen=True)
class KeyRows:
    """The keys of a text in reading order, with the row of each. A row is a line, a path or a commit message."""

    keys: Ints
    rows: Ints
    lengths: Ints  # of each row

    @classmethod
    def of(cls, parts: Iterable[bytes | memoryview]) -> Self:
        marked = join_to_array(parts)
        is_end = marked == 0
        lengths = (np.diff(np.flatnonzero(is_end), prepend=-1) - 1).astype(np.int32)
        return cls(marked[~is_end], np.repeat(np.arange(len(lengths), dtype=np.int32), lengths), lengths)

    def find(self, wanted: Ints) -> KeyHits:
        at, which = find_keys(self.keys, wanted)
        return KeyHits(which, self.rows[at], at)

    def within(self, first_row: int, end_row: int) -> slice:
        """The positions of the keys from `first_row` up to, but not including, `end_row`."""
        return slice(*self.rows.searchsorted(np.array([first_row, end_row], np.int32)))


def find_keys(keys: Ints, wanted: Ints) -> tuple[Ints, Ints]:
    """The positions in `keys` that hold a wanted key, and for each the index of that key in `wanted`.

    `wanted` must be sorted and distinct.
    """
    if not len(wanted):
        return np.zeros(0, np.intp), np.zeros(0, np.intp)
    # A table of the low 16 bits rules out most keys far faster than a binary search would.
    sieve = np.zeros(1 << 16, np.bool_)
    sieve[wanted.astype(np.uint16)] = True
    passes = np.empty(len(keys), np.bool_)
    for start in range(0, len(keys), _SCAN_KEYS):
        passes[start : start + _SCAN_KEYS] = sieve.take(keys[start : start + _SCAN_KEYS].astype(np.uint16))
    at = passes.nonzero()[0]
    likely = keys[at]
    which = wanted.searchsorted(likely)
    exact = wanted.take(which, mode="clip") == likely
    return at[exact], which[exact]


def top_indices(scores: Floats, count: int) -> Ints:
    """The indices of the `count` highest scores, highest first. Ties keep their order."""
    if len(scores) <= max(count, _QUICKLY_SORTED):
        return (-scores).argsort(kind="stable")[:count]
    contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]
