"""Turns bytes into text. webencodings knows the labels, and charset-normalizer judges bytes that have none."""

import json

import webencodings

# Left to choose from every code page, charset-normalizer picks long-dead ones for short texts.
_IN_USE = [
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "koi8_r"),
    *("cp932", "euc_jp", "gb18030", "cp950", "cp949"),
]
_COMMONEST = "cp1252"
# Python's codecs of these names lack characters that the WHATWG's have.
_WIDER_CODECS = {"gbk": "gb18030", "iso-2022-jp": "iso2022_jp_ext"}
# Labels that mail programs use and the WHATWG left out.
_MAIL_ONLY = ("utf-7", "unicode-1-1-utf-7", "iso-2022-kr", "hz-gb-2312", "cp437", "cp850", "ibm850", "cp932", "cp949")
_SAYS_NOTHING = ("", "us-ascii", "ascii")  # what programs write when they do not know


def decode(data: bytes, label: str | None = None) -> str:
    """The text as a mail program or an editor shows it. `label` is the charset that the sender declared, if any."""
    return data.decode(encoding_of(data, label), errors="replace")


def encoding_of(data: bytes, label: str | None = None) -> str:
    """The name of Python's codec for these bytes, which must not end in the middle of a character."""
    if (marked := json.detect_encoding(data)) != "utf-8":  # by its byte-order mark, or the zeros of UTF-16
        return marked
    label = (label or "").encode("ascii", "ignore").decode().strip().lower().replace("cp-", "cp")
    declared = None if label in _SAYS_NOTHING else webencodings.lookup(label)
    if declared and declared.name not in ("replacement", "x-user-defined"):
        return _WIDER_CODECS.get(declared.name) or str(declared.codec_info.name)
    if label in _MAIL_ONLY:
        return label
    return _likeliest(data)


def _likeliest(data: bytes) -> str:
    from charset_normalizer import from_bytes

    # Other encodings are almost never valid as these, so it does not matter how odd the text looks.
    strict = "iso2022_jp_ext" if b"\x1b$" in data and data.isascii() else "utf_8"
    if from_bytes(data, cp_isolation=[strict], threshold=float("inf"), preemptive_behaviour=False):
        return strict
    matches = from_bytes(data, cp_isolation=_IN_USE, preemptive_behaviour=False)
    best = matches.best()
    # A text with a few accents fits many code pages equally well.
    tied = [name for match in matches if best and match.chaos <= best.chaos for name in match.could_be_from_charset]
    return best.encoding if best and _COMMONEST not in tied else _COMMONEST
