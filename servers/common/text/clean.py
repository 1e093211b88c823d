"""Removes invisible characters, which could hide a secret from redaction or carry instructions to a model."""

import re
import unicodedata

PLACEHOLDER = re.compile(r"\[[a-z_ -]{2,20}\d*\]")  # what redaction leaves, such as [email-1]

_CONTROL = r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f"
_ZERO_WIDTH = r"\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200d\u2060-\u2065\u206a-\u206f\u3164\ufeff\uffa0"
_SELECTORS = r"\ufe00-\ufe0f\U000e0100-\U000e01ef"
_TAGS = r"\U000e0000-\U000e007f"
_LAYOUT = r"\xad\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"

# A terminal's escape sequence goes whole, or "[31m" would be left in the text.
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]{0,64}[ -/]?[@-~]|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|\([0B])")
_INVISIBLE = re.compile(rf"[{_CONTROL}{_ZERO_WIDTH}{_LAYOUT}\ufe00-\ufe0f\ud800-\udfff\U000e0000-\U000e0fff]+")
_PLAIN_ASCII = bytes(range(32, 127)) + b"\t\n"
_CARRIAGE_RETURN = re.compile(r"\r(?:\r?\n)?")
_LONGEST_RUN = 200
_LONG_RUN = re.compile(rf"([^\x00-\u02ff]{{{_LONGEST_RUN}}})")
_FLAG_EMOJI = re.compile(rf"\U0001f3f4[{_TAGS}]{{4,6}}\U000e007f")
_HIDDEN = re.compile(
    rf"[{_TAGS}\u202d\u202e]|[{_SELECTORS}]{{3}}|[{_ZERO_WIDTH}]{{8}}|[A-Za-z0-9][{_ZERO_WIDTH}]{{1,7}}[A-Za-z0-9]"
)


def visible(text: str) -> str:
    """NFKC, with \\n for every line end, and without colours, invisible or control characters or lone surrogates."""
    if not _unusual_characters(text):
        return text
    text = _CARRIAGE_RETURN.sub("\n", text).replace("\u2028", "\n").replace("\u2029", "\n")
    return normalised(printable(text))


def printable(text: str) -> str:
    """Drops the same characters as `visible`, but does not normalise letters or change the number of lines."""
    if not (unusual := _unusual_characters(text)):
        return text
    text = text.replace("\r\n", "\n")
    if _INVISIBLE.search(unusual):
        text = _INVISIBLE.sub("", _ESCAPE.sub("", text))
    return text.replace("\r", " ")


def normalised(text: str) -> str:
    """NFKC in linear time. Sorting a run of combining marks is quadratic, so long runs are done in parts."""
    if len(text) < _LONGEST_RUN or len(_unusual_characters(text)) < _LONGEST_RUN:
        return unicodedata.normalize("NFKC", text)
    return "".join([unicodedata.normalize("NFKC", part) for part in _LONG_RUN.split(text)])


def has_hidden(text: str) -> bool:
    """Whether invisible characters could carry a message, reverse the text or split a word.

    Those of emoji, of right-to-left scripts and of a byte-order mark are ordinary writing, and do not count.
    """
    if text.isascii() or not _INVISIBLE.search(_unusual_characters(text)):
        return False
    return bool(_HIDDEN.search(_FLAG_EMOJI.sub("", text)))


def _unusual_characters(text: str) -> str:
    """All but plain ASCII. Few are left, and dropping the rest is many times faster than searching through it."""
    return text.encode(errors="surrogatepass").translate(None, _PLAIN_ASCII).decode(errors="surrogatepass")
