"""Tells random characters from names and words.

Characters are random when spelling them as words and numbers takes more bits than drawing each from its alphabet.
"""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from servers.common.text.redact.vocabulary import COMMON_WORDS, PAIR_BITS

_LETTERS = b" abcdefghijklmnopqrstuvwxyz"
_PAIR_BITS = {
    (first, second): int(bits, 16)
    for first, row in zip(_LETTERS, PAIR_BITS, strict=True)
    for second, bits in zip(_LETTERS, row, strict=True)
}
_WORDS = frozenset(word.encode() for word in COMMON_WORDS if len(word) > 2)
_BITS_OF_A_COMMON_WORD = 10
_BITS_OF_AN_ACRONYM_LETTER = 5.5  # any letters may make an acronym, so no short part costs more
_LONGEST_ACRONYM = 5
_BITS_TO_START_A_WORD = 2
_BITS_TO_START_A_NUMBER = 5
_BITS_TO_START_A_PIECE = 6
JUDGED_BYTES = 200

# A token has pieces between its punctuation, and a piece has parts: parse, HTTP, 2.
_PIECE = re.compile(rb"[A-Za-z0-9]+")
_PART = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_ABBREVIATION = re.compile(rb"[iI]18n|[lL]10n|[aA]11y|[kK]8s|[lL]og4j|[sS]lf4j|[eE]2[eE]|[bB]2[bB]")
_NUMERIC = re.compile(rb"(?:0x|g)?[0-9a-f]+|(?:0x)?[0-9A-F]+|\d+(?:x\d+)+(?:x[a-z]+\d*)?|\d+T\d+Z?")


def random_stretches(token: bytes) -> list[tuple[int, int]]:
    """The spans of the token that look random. Words beside them, as in scott/... or /reset/..., are left out."""
    return [(start, end) for start, end in _between_words(token) if _is_random(token[start:end][:JUDGED_BYTES])]


def is_random_with_symbols(word: bytes) -> bool:
    """Whether letters, digits and punctuation alternate as they do in what a password manager makes."""
    pieces = _PIECE.findall(word)
    if any(len(piece) > 5 and is_word(piece) for piece in pieces):
        return False
    parts = _PART.findall(word)
    symbols = _PIECE.sub(b"", word)
    has_a_word = any(len(part) > 3 and part.lower() in _WORDS for part in parts)
    mixed = sum(len(_PART.findall(piece)) - 1 for piece in pieces)
    is_choppy = len(parts) + len(set(symbols)) >= len(word) * 0.45
    return is_choppy and not has_a_word and mixed + len(set(symbols) & set(b"!@#$%^&*~?")) >= 3


def is_word(piece: bytes) -> bool:
    if len(piece) < 3 or not piece.isalpha():
        return False
    if piece.lower() in _WORDS:
        return True
    if piece.islower() or piece.istitle() or piece.isupper():
        return _surplus_bits(piece[:JUDGED_BYTES]) < (6 if piece.islower() and len(piece) < 7 else 1)
    return _surplus_bits(piece[:JUDGED_BYTES]) < -6


def _between_words(token: bytes) -> Iterator[tuple[int, int]]:
    """Chance makes short words too, so a short one must be common or stand beside another word."""
    pieces = list(_PIECE.finditer(token))
    words = [False, *(is_word(piece[0]) for piece in pieces), False]
    stretch: list[re.Match[bytes]] = []
    for index, piece in enumerate(pieces, 1):
        is_alone = not words[index - 1] and not words[index + 1]
        is_plain = piece[0].islower() and (index in (1, len(pieces)) or piece[0] in _WORDS)
        by_chance = is_alone and len(piece[0]) < 6 and not is_plain
        if not words[index] or by_chance:
            stretch.append(piece)
        elif stretch:
            yield stretch[0].start(), stretch[-1].end()
            stretch = []
    if stretch:
        yield stretch[0].start(), stretch[-1].end()


def _is_random(stretch: bytes) -> bool:
    pieces = [piece for piece in _PIECE.findall(stretch) if not _NUMERIC.fullmatch(piece)]
    characters = b"".join(pieces)
    if len(set(characters)) < 6:
        return False
    longest = max(map(len, pieces))
    surplus = sum(map(_surplus_bits, pieces))
    if characters.islower() or characters.isupper():
        # Short codes in one case are what pods, temporary files, order numbers and Sentry's short ids are made of.
        shortest = 12 if characters.islower() and not characters.isalpha() else 16
        return longest >= shortest and surplus >= (14 if characters.isalpha() else 8)
    if characters.isalpha():
        return longest >= 12 and surplus >= 10
    if longest < 8:
        return len(characters) >= 16 and surplus >= 20
    return surplus >= (4 if len(characters) >= 12 else 8)


@lru_cache(maxsize=8192)
def _surplus_bits(piece: bytes) -> float:
    """Above zero for a piece that chance explains better than words do."""
    has_one_case = piece.islower() or piece.isupper() or (piece.istitle() and piece.isalpha())
    alphabet = 26 if has_one_case else 52
    if not piece.isalpha():
        alphabet += 10
    piece = _ABBREVIATION.sub(b"Word", piece)
    as_words = sum(map(_bits_of_a_part, _PART.findall(piece)))
    return as_words - len(piece) * math.log2(alphabet) - _BITS_TO_START_A_PIECE


def _bits_of_a_part(part: bytes) -> float:
    if part.isdigit():
        return _BITS_TO_START_A_NUMBER + len(part) * math.log2(10)
    if part.lower() in _WORDS:
        return _BITS_TO_START_A_WORD + _BITS_OF_A_COMMON_WORD
    bits: float = sum(map(_PAIR_BITS.__getitem__, pairwise(b" " + part.lower() + b" ")))
    if len(part) <= _LONGEST_ACRONYM:
        bits = min(bits, (len(part) + 1) * _BITS_OF_AN_ACRONYM_LETTER)
    return _BITS_TO_START_A_WORD + bits
