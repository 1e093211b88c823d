"""Text as arrays of 32-bit keys. Records join by concatenation and are searched by a scan, so nothing is merged."""

import re
import struct
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from servers.common.text.terms import LONGEST_WORD, stem, terms

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]

END_OF_ROW = bytes(4)
_NEWLINE = b"\x01"
_SEPARATORS = bytes(byte if byte > 127 or re.match(rb"[\w(\n]", bytes([byte])) else 32 for byte in range(256))


def hash_key(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace")) or 1


def pack_keys(texts: Iterable[str]) -> bytes:
    keys = [hash_key(text) for text in texts]
    return struct.pack(f"={len(keys)}I", *keys)


def code_terms(word: str) -> list[str]:
    """Search terms, with `max_count`, `maxCount` and "maxcount" sharing one."""
    found = terms(word)
    if len(found) > 1 or "_" in word:
        found[:1] = [stem(whole.replace("_", "")) for whole in found[:1]]
    return found


def is_name(word: str) -> bool:
    """Whether a word is spelt as only code would spell it, or at least has a capital."""
    return 1 < len(word) <= LONGEST_WORD and ("_" in word or word != word.lower())


def split_words(text: bytes) -> list[bytes]:
    """Each word, with its bracket if it is called, and a mark for each line's end."""
    return text.translate(_SEPARATORS).replace(b"(", b"( ").replace(b"\n", b" %b " % _NEWLINE).split()


class _Encoder(dict[bytes, bytes]):
    """Words to packed keys. A dictionary, so that a word seen before costs no Python call."""

    def __init__(self, texts: Callable[[str], Iterable[str]]) -> None:
        self._texts = texts

    def __missing__(self, word: bytes) -> bytes:
        if len(self) > 200_000:
            self.clear()
        keys = self[word] = END_OF_ROW if word == _NEWLINE else pack_keys(self._texts(word.decode(errors="replace")))
        return keys

    def __call__(self, words: Iterable[bytes]) -> bytes:
        return b"".join(map(self.__getitem__, words))


encode_terms = _Encoder(code_terms)
encode_names = _Encoder(lambda word: [word.rstrip("(")] if is_name(word) or word[1:].endswith("(") else [])


def term_row(text: str) -> bytes:
    return encode_terms(split_words(text.encode(errors="replace").replace(b"\n", b" "))) + END_OF_ROW


def term_keys(text: str) -> Ints:
    return join_to_array([term_row(text)])[:-1]


def join_columns(*columns: bytes) -> bytes:
    return struct.pack(f"={len(columns)}I", *map(len, columns)) + b"".join(columns)


def split_columns(records: Iterable[bytes], count: int) -> list[list[memoryview]]:
    """For each column, its part of every record."""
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
    at: Ints  # the position in the stream

    def where(self, keep: Bools) -> "KeyHits":
        return KeyHits(self.which[keep], self.rows[keep], self.at[keep])


@dataclass(frozen=True)
class KeyRows:
    """Keys in reading order, each in a row: a line, a path, a commit."""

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
        return slice(*self.rows.searchsorted(np.array([first_row, end_row], np.int32)))


def find_keys(keys: Ints, wanted: Ints) -> tuple[Ints, Ints]:
    """The positions in `keys` that hold one of `wanted`, which is sorted and distinct, and which one each holds."""
    if not len(wanted):
        return np.zeros(0, np.intp), np.zeros(0, np.intp)
    sieve = np.zeros(1 << 16, np.bool_)
    sieve[wanted.astype(np.uint16)] = True
    at = sieve.take(keys.astype(np.uint16)).nonzero()[0]
    likely = keys[at]
    which = wanted.searchsorted(likely)
    exact = wanted.take(which, mode="clip") == likely
    return at[exact], which[exact]


def top_indices(scores: Floats, count: int) -> Ints:
    """The indices of the highest scores, highest first, and in a stable order."""
    if len(scores) <= count:
        return np.argsort(-scores, kind="stable")
    contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]
