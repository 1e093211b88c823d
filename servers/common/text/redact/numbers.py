"""Numbers that belong to a person: cards, bank accounts, social security and phones.

Logs are full of other long numbers, so each needs a checksum, a telling layout or a telling word beside it.
"""

from collections.abc import Iterator

from servers.common.text.redact.rules import (
    SensitiveSpan,
    contains,
    match_at,
    matches_whole,
    pattern,
    preceded_by,
    rule,
)

_NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789"))
_REFERENCE = (
    r"(?:order|invoice|ticket|case|ref(?:erence)?|tracking|transaction|txn|serial|sku|build|job|trace|span"
    r"|request|seed|size|offset"
    r"|(?:\b|_)id|(?-i:Id))s?(?:[ _-]?(?:number|no|id))?(?: is)?\W{0,4}"
)


def digits(number: bytes) -> bytes:
    return number.translate(None, _NOT_DIGITS)


def _stands_alone(data: bytes, start: int, end: int) -> bool:
    """Not a piece of a decimal, a path or an identifier, and not labelled as an order number or the like."""
    joined = preceded_by(r"(?<!\\)\w|\w[/-]|\d\.|\d:", data, start, 2) or match_at(
        r"\w|[./-]\d|-[0-9a-f]{4}", data, end
    )
    return not joined and not preceded_by(_REFERENCE, data, start)


_CARD_WORD = r"(?:card|\b(?:cc|pan|visa|amex|maestro|debit|credit|karte|carte|tarjeta)(?:\b|_))[^\n]{0,40}\n?"
_ISSUED = r"4\d{15}|(?:5[1-5]|2[2-7]|35|6[025])\d{14}|3[47]\d{13}"


@rule(
    r"\b(?:[02-9]\d{11,18}|1800\d{11}|[2-6]\d{3}[ .-](?:\d{4}[ .-]\d{4}[ .-]\d{1,4}(?:[ -]\d{3})?|\d{6}[ -]\d{4,5}))\b"
)
def card(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    if len(digits(data[start:end])) == 19 and data[end - 4] in b" -" and not _passes_luhn(digits(data[start:end])):
        end -= 4  # a security code, or the start of what follows
    number = digits(data[start:end])
    grouped = len(number) < end - start
    valid = _passes_luhn(number)
    if not (valid or grouped):
        return
    issued = valid and matches_whole(_ISSUED, number)
    if preceded_by(_CARD_WORD, data, start, 60) or match_at(r"[^\n]{0,20}\bcard\b", data, end):
        found = issued or _stands_alone(data, start, end)
    elif grouped:  # order numbers are not grouped like cards, but UUIDs and tables of codes can be
        in_a_table = preceded_by(r"\b[0-9a-f]{4}\s", data, start, 6) and match_at(r"\s[0-9a-f]{4}\b", data, end)
        found = (
            issued
            and not in_a_table
            and not preceded_by(r"[0-9a-f]-", data, start, 2)
            and not match_at(r"-\w", data, end)
        )
    else:
        found = issued and _stands_alone(data, start, end)
    if found:
        yield SensitiveSpan(start, end, "card", identity=number)


_DOUBLED = bytes.maketrans(b"0123456789", b"0246813579")


def _passes_luhn(number: bytes) -> bool:
    return (sum(number[-1::-2]) + sum(number[-2::-2].translate(_DOUBLED)) - ord("0") * len(number)) % 10 == 0


_IBAN_COUNTRIES = {
    15: "NO",
    16: "BE",
    18: "DK FI FK FO GL NL SD",
    19: "MK SI",
    20: "AT BA EE KZ LT LU MN XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ OM SO TL",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "LY PT ST",
    26: "IS TR",
    27: "BI DJ FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU YE",
    31: "MT SC",
    32: "LC",
    33: "RU",
}
_IBAN_LENGTH = {country: length for length, countries in _IBAN_COUNTRIES.items() for country in countries.split()}


@rule(rf"(?i)\b(?:{'|'.join(_IBAN_LENGTH)})\d\d[ -]?[a-z0-9]{{4}}[ -]?[a-z0-9]\d")
def iban(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    length = _IBAN_LENGTH[data[start : start + 2].decode().upper()]
    if written := match_at(rf"(?:[ -]?[a-z0-9]){{{length}}}\b", data, start):
        account = written[0].translate(None, b" -").upper()
        remainder = int("".join(str(int(symbol, 36)) for symbol in (account[4:] + account[:4]).decode())) % 97
        in_a_uuid = b"-" in written[0] and matches_whole(r"(?-i:[0-9a-f-]+)", written[0])
        if (remainder == 1 and not in_a_uuid) or preceded_by(r"iban.{0,12}", data, start):
            yield SensitiveSpan(start, written.end(), "iban", identity=account)


@rule(r"\b\d{3}-\d\d-\d{4}\b|(?i:\bssn|social security)[^\d\n]{1,16}\d{3}[ -]?\d\d[ -]?\d{4}\b")
def social_security(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    number = pattern(r"\d.*").search(data, start, end)
    if number and _stands_alone(data, *number.span()):
        yield SensitiveSpan(*number.span(), "ssn", identity=digits(number[0]))


_EXTENSION = r"(?: ?(?:x|ext\.? ?)\d{1,5})?"
_NUMBER = rf"\+?\(?\d(?:(?:[ ./-]|\) ?-?| ?\(| - )?\d){{6,16}}{_EXTENSION}"
_NOT_A_PHONE = (
    r"(?:19|20)\d\d[./-]\d\d?[./-]\d\d?(?: .*)?|\d\d?[./-]\d\d?[./-](?:19|20)\d\d(?: .*)?|\d+\.\d+"
    r"|\d{1,3}(?:\.\d{1,3}){2,3}"
)
_PHONE_WORD = (
    r"(?:phone|\b(?:tel|mob|cell|fax|ph|desk|whatsapp|sms|hotline|landline|handy|portable|celular|msisdn|voicemail)"
    r"|mobile|telefo[no]\w*|teléfono|tél|móvil|電話|电话)"
    r"(?:[ _-]?(?:number|num|no|nr))?(?: is| at| on| to)?[\s\"'\\.:=#>*-]{1,6}"
    r"|\b(?:call|calling|called|ring|text|reach|reached|reachable|contact|dial|answer|answering|messages?)"
    r"(?: (?:me|us|him|her|them|back|you))*(?: (?:at|on|to|from))+:? |\b(?:call|dial|ring|text)(?: me| us)?:? "
    r"|\b(?:my|our|his|her|contact|direct)(?: \w+)? number(?: is)?:? "
)


def _phone(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    number = data[start:end]
    dialled = digits(pattern("[xe]").split(number)[0])
    if 7 <= len(dialled) <= 17 and not matches_whole(_NOT_A_PHONE, number) and not match_at(r"\w|[.:]\d", data, end):
        yield SensitiveSpan(start, end, "phone", identity=phone_identity(dialled))


def phone_identity(number: bytes) -> bytes:
    """A form of the number that is the same with or without a country code or a trunk prefix."""
    return digits(number)[-9:]


@rule(
    r"(?:\+|\b00)[1-9]\d{0,2}[ .-]?(?:\(\d{1,4}\)[ .-]?)?\d{1,5}(?:[ .-]\d{2,12}){1,5}\b|\+[1-9]\d{8,14}"
    r"|(?:\b1[ .-])?(?:\([2-9]\d\d\) ?\d{3}[ .-]|\b[2-9]\d\d-\d{3}-|\b[2-9]\d\d [2-9]\d\d |\b[2-9]\d\d\.\d{3}\.)\d{4}"
    r"|\(0?\d{2,3}\) \d{3,5}[ -]\d{3,4}|\b0[1-9]\d{1,3}[ -]\d{3,4}[ -]?\d{3,4}\b"
    r"|\b0[1-9]\d{0,2}(?:(?: \d{2,3}){3,4}|(?:\.\d\d){4})\b"
)
def phone_by_layout(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    number = match_at(_NUMBER if data[start] in b"+0" else rf"[\d() .-]{{{end - start}}}{_EXTENSION}", data, start)
    if not number or (len(digits(data[start:end])) < 9 and data[start] != ord("+")):
        return
    if len(digits(number[0])) > 15 and not contains("x", number[0]):
        number = pattern(".+").match(data, start, end) or number
    length = len(digits(number[0]))
    if data[start] == ord("+"):
        plausible = (
            length >= 9
            and not preceded_by(r"[\w)+]|\d\d:\d\d ", data, start, 6)
            and not contains(r"^\+\d+\.\d+(?:[ -]|$)", number[0])
        )
    else:
        in_a_row = preceded_by(r"\d[ ,:]{1,2}|\[ ?", data, start, 3) or match_at(r" +\d|\]", data, number.end())
        plausible = (length <= 11 or contains("^00|x", number[0])) and not (
            in_a_row and contains(r"^[\d ]+$|^0[\d.]+$", number[0])
        )
        plausible = plausible and _stands_alone(data, start, number.end())
    if plausible:
        yield from _phone(data, start, number.end())


@rule(rf"(?i)(?:{_PHONE_WORD})\+?\(?\d[\d ().-]{{5}}")
def phone_after_a_word(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    if number := match_at(rf"(?:{_PHONE_WORD})({_NUMBER})", data, start):
        yield from _phone(data, *number.span(1))


@rule(r"(?i)\d\d[ -]\(?(?:office|mobile|cell|fax|phone|work|home)\b")
def phone_before_a_word(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    number = pattern(rf"(?<![\w.:/-]){_NUMBER}\Z").search(data, max(0, start - 30), start + 2)
    if number and not preceded_by(_REFERENCE, data, number.start()) and not match_at(r" [a-z]", data, end):
        yield from _phone(data, *number.span())
