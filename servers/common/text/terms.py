"""Search terms: the words of prose and of identifiers, in one form."""

import re
import string
import threading
from functools import lru_cache
from itertools import chain

import Stemmer

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being but by can could did do does
    doing for from had has have having he hello her here hi him his how i if in into is it its just me my no nor not of
    on once only or other our ours out over own please regards same she should so some such than thank thanks that the
    their them then there these they this those through to too under until up us very was we were what when where which
    while who why will with would you your""".split()  # noqa: SIM905
)

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # scripts written without spaces, searched as pairs of characters
_WORD = rf"[{_UNSPACED}]+|[^\W{_UNSPACED}]+"  # slow to compile, and ASCII text never needs it
_IN_AN_ASCII_WORD = string.ascii_letters + string.digits + "_"
_SPACES_BETWEEN_WORDS = bytes(code if chr(code) in _IN_AN_ASCII_WORD else ord(" ") for code in range(256))
# An acronym's plural loses its s. The As and Is of `saveURLAsFile` and `DBIsOpen` are words, and make no plural.
_PART = re.compile(r"([A-Z]{2,})(?!(?<=[AI])s[A-Z])s(?![a-z])|([A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+)")
# Snowball keeps the s of a word with no early vowel, such as pdfs or skus. In https, ftps and smtps it is no plural.
_PLURAL_OF_LETTERS = re.compile(r"[b-df-hj-np-tv-xz]{2,}[a-rt-z](?<!tp)s")
LONGEST_WORD = 64  # anything longer is encoded data


def terms(text: str) -> list[str]:
    """Lower-cased and stemmed, without stop words. `parseHTTPDates` gives itself, then the stems of its three words."""
    return list(chain.from_iterable(map(word_terms, _words(text))))


def _words(text: str) -> list[str]:
    if text.isascii():  # four times as fast as the pattern
        return text.encode().translate(_SPACES_BETWEEN_WORDS).decode().split()
    return re.findall(_WORD, text)


@lru_cache(maxsize=1 << 17)
def word_terms(word: str) -> tuple[str, ...]:
    if not word.isascii() and re.match(f"[{_UNSPACED}]", word):
        return tuple(word[start : start + 2] for start in range(max(1, len(word) - 1)))
    if len(word) > LONGEST_WORD:
        return ()
    parts = [part.lower() for part in word_parts(word)]
    stems = [stem(part) for part in parts if len(part) > 1 and part not in STOP_WORDS]
    return (word.strip("_").lower(), *stems) if len(parts) > 1 else tuple(stems)


def word_parts(word: str) -> list[str]:
    """The words of an identifier, as they are spelt in it."""
    return [acronym or other for acronym, other in _PART.findall(word)] if word.isascii() else word.split("_")


class _PerThread(threading.local):
    """A stemmer cannot be shared between threads."""

    def __init__(self) -> None:
        self.stemmer = Stemmer.Stemmer("english", maxCacheSize=0)


_per_thread = _PerThread()


def stem(word: str) -> str:
    """The English stem of a lower-case word."""
    if word.endswith("s") and _PLURAL_OF_LETTERS.fullmatch(word):
        return word[:-1]
    return str(_per_thread.stemmer.stemWord(word))
