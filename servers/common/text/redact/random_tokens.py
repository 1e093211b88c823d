"""Secrets recognised by nothing but their randomness. Only for customers' text, as code is full of harmless hashes."""

from collections.abc import Iterator

from servers.common.text.redact.randomness import JUDGED_BYTES, is_random_with_symbols, is_word, random_stretches
from servers.common.text.redact.rules import SensitiveSpan, contains, match_at, matches_whole, preceded_by, rule
from servers.common.text.redact.values import UUID

_ID_LABEL = (
    r"(?:(?:\b|_)(?:order|invoice|tracking|transaction|txn|sku|trace|span"
    r"|(?:ticket|case|ref|reference|build|job)(?: number| no| ?(?=#))"
    r"|req(?:uest)?|rid|amz-id-2|correlation|msgid|message-id"
    r"|commit|rev(?:ision)?|etag|checksum|digest|hash|sha-?\d*(?:sum)?|container|pod|[gu]?u?id"
    r"|(?:bestell|auftrags|rechnungs)\w*|bestellung|rechnung|commande|facture|pedido|factura|fatura)|(?-i:[a-z]I[Dd]))s?"
    r"(?:[ _-]?(?:number|num|no|nr|id|code))?(?: is| was)?[\s\"'\\.:=#(\[`*-]{1,6}"
    r"|(?:注文|請求書)番号(?:は|:)? ?|\bsha\d+-"
)
# Objects' ids in the style of Stripe's API.
_ID_PREFIX = (
    r"\b(?:req|cus|ch|pi|pm|py|po|re|in|il|ii|si|inv|sub|evt|ord|txn|tr|dp|usr|user|org|acct|msg|job|run|price|prod"
    r"|plan|seti|card|src|trace|order|invoice)_"
)
_KNOWN_ID = (
    r"(?-i:0[0-7][0-9A-HJKMNP-TV-Z]{24}|1Z[0-9A-Z]{16}|c[a-z0-9]{24}|lib[a-z][a-z0-9_-]+|Z[NLTS]K?\d\w+|GHSA-.{14}|(?:ORD"
    r"|INV|PO|SO|REQ|TXN)[-_]?[A-Z0-9-]+)"
    rf"|v?\d+[._-]\d+[._-]\d.*|{UUID}.{{0,12}}"
)  # a ULID, a parcel, a cuid, a library, a mangled C++ name, an advisory, an order, a version or a date, a UUID
_CODE_FILE = (
    r"[\w./@+-]*\.(?:[cm]?[jt]sx?|css|map|wasm|woff2?|ttf|svg|vue|py[cd]?|rb|go|rs|java|kt|scala|class|jar|cs|php|swift"
    r"|c|cc|cpp|h|so|dll|dylib|exe|tmp|lock|sock|pack)\b(?!\.[a-z])"
)
_IN_A_NAME = r"::|\b__+|\bat [\w.$]+[.$]|\d\.\d+[.+-](?:[a-z]+\.)?"  # of a function, or of a version
_FOLDER = (
    r"(?:(?<![\w/.])(?:~|\.\.?|/(?:tmp|var|usr|opt|home|Users|private|mnt|srv|nix|run|proc|sys|dev|etc|data|root"
    r"|snap|Volumes|Library|Applications|builds?|workspace))/|node_modules/|file://|\b[a-z]:\\)[^\s\"'?=]*"
)


def is_known_id(data: bytes, start: int, end: int) -> bool:
    """Whether the token is something that later steps need: an id, a name from code, or part of a file's path."""
    token = data[start : min(end, start + JUDGED_BYTES)]
    if matches_whole(_KNOWN_ID, token) or match_at(_ID_PREFIX, data, start) or preceded_by(_ID_PREFIX, data, start, 9):
        return True
    if preceded_by(rf"(?:{_ID_LABEL})(?:\w+[-_:/]){{0,2}}", data, start, 48) or match_at(r"sha\d+-", data, start):
        return not preceded_by(r"(?:login|sign-?in|key|secret)[ _-]?id\W+", data, start, 20)
    if match_at(rf"{_CODE_FILE}|\((?![a-z]+ [a-z])|::", data, end) or preceded_by(_IN_A_NAME, data, start, 120):
        return True
    if preceded_by(r"\[\d+\]: ", data, start) and data.startswith(b":", end):
        return True  # a mail server's queue id
    if token.islower() and match_at(r"(?:\.[a-z][a-z0-9-]+){2}", data, end):
        return True  # a host
    is_asset = preceded_by(r"[a-z][-.]", data, start, 2) and match_at(r"\.(?:png|jpe?g|gif|webp|avif|ico)\b", data, end)
    return bool(is_asset) or preceded_by(_FOLDER, data, start, JUDGED_BYTES)


def _after_an_escape(data: bytes, start: int) -> int:
    """Where a token really starts, if its first characters end an escape such as %2F."""
    escape = match_at(r"%[0-9a-f]{2}|\\(?:[nrt]|u[0-9a-f]{4})", data, max(0, start - 1))
    return escape.end() if escape else start


_TOKEN = r"[\w+/~-]"
# What names and hexadecimal ids seldom have, so that a log's ordinary lines are no candidates.
_SIGN_OF_CHANCE = (
    r"[a-z][A-Z]*\d+[A-Z]|[A-Z][a-z]*\d+[a-z]|\d[a-z]+[A-Z]|\d[A-Z]+[a-z]"
    r"|[a-z][A-Z]+[a-z]{0,2}[A-Z\d]|[A-Z]{2}[a-z]{1,3}[A-Z\d]"
    r"|[g-z][a-z]*\d+[a-z]|\d[a-z]*[g-z][a-z]*\d|[a-z]{16}|[g-z][a-z]{8}\d|\d[a-z]{9}"
    r"|[A-Z0-9]{15}[A-Z]|[A-Z][A-Z0-9]{15}"
)


@rule(rf"{_TOKEN}*(?:{_SIGN_OF_CHANCE}){_TOKEN}*")
def random_token(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    start = _after_an_escape(data, start)
    if end - start < 8:
        return
    for first, last in random_stretches(data[start:end]):
        if not is_known_id(data, start + first, start + last):
            padding = match_at(r"={1,2}(?![\w\"'])", data, start + last)
            yield SensitiveSpan(start + first, padding.end() if padding else start + last, "secret")


_PRINTED = r"[!-~]"
_OTHER_PUNCTUATED_TEXT = (
    r"://|![A-Z$]+\d+:|^\||\[(?-i:[a-z]+)(?:-\d+)?\]|^/\w*[/?]|^(?-i:[a-z]{3,})[/=:]|[?&]\w+=.*&\w+="
    r"|[a-z]{3}\$\d+\b|@[0-9a-f]{5}|\\u[0-9a-f]{4}|\\x[0-9a-f]{2}"
    r"|^[\w.]+\(.*\)$|a-z|0-9|%[a-z].?%[a-z]|%[0-9a-f]{2}.*%[0-9a-f]{2}|\":|\d\d:\d\d"
    r"|\.\w+:\d|\$[a-z]+\$\d|0x[0-9a-f]{4}"
)  # a URL, a placeholder, a path, a query, Java's names, escapes, a call, a pattern, a format, JSON, a time, a frame


@rule(rf"{_PRINTED}*(?:[A-Za-z0-9][!#$^*&~?]|[!#$^*&~][A-Za-z0-9]|[A-Z]@|@\w?\w?[A-Z]|%\w?[G-Zg-z]){_PRINTED}*")
def password_with_symbols(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    """What a password manager makes, and the Winter2026! that a person does."""
    start = end - len(data[start:end].lstrip(b"\"'`("))
    if link := match_at(r"https?://[\w.-]+(?:/[a-z]+)*/#?", data, start):
        start = link.end()
    word = data[start:end].rstrip(b".,:;\"'`)")
    if not 8 <= len(word) <= 64 or not contains(r"(?-i:[a-z].*[A-Z]|[A-Z].*[a-z])", word):
        return
    if contains(_OTHER_PUNCTUATED_TEXT, word):
        return
    chosen = matches_whole(
        r"(?!windows|office|iphone|error|http)(?-i:[A-Z][a-z@$0-4]{3,})(?:\d{2,4}[!#$*]+|[!*]\d{4})", word
    )
    if (chosen or is_random_with_symbols(word)) and not is_known_id(data, start, end):
        yield SensitiveSpan(start, start + len(word), "secret")


@rule(
    r"(?:%[0-9A-F]{2}|\\[nrt]|\b)(?:[0-9a-f]{41}[0-9a-f]*|[0-9A-F]{41}[0-9A-F]*|[A-Z0-9]{4,6}(?:-[A-Z0-9]{4,6}){3,7})\b"
)
def key_in_a_narrow_alphabet(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    """Hexadecimal that is longer than a commit, or a licence key's groups."""
    start = _after_an_escape(data, start + (data[start] in b"%\\"))
    groups = data[start:end].split(b"-")
    if len(groups) > 1:
        mixed = sum(not group.isdigit() and not is_word(group) for group in groups)
        found = mixed >= 3 and len(set(map(len, groups))) == 1 and not preceded_by(r"\w-", data, start, 2)
    else:
        found = len(set(groups[0])) > 10
    if found and not is_known_id(data, start, end):
        yield SensitiveSpan(start, end, "secret")


RULES = (random_token, password_with_symbols, key_in_a_narrow_alphabet)
