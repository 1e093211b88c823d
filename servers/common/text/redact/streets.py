"""Street addresses, as written in English, German, French, Spanish, Portuguese and Japanese."""

from collections.abc import Iterator

from servers.common.text.redact.rules import (
    RedactionRule,
    SensitiveSpan,
    contains,
    match_at,
    pattern,
    preceded_by,
    rule,
)

_REACH = 70  # bytes on each side of a street's telling word

_LETTER = "(?:[a-z'.-]|[\\xc3-\\xc9][\\x80-\\xbf]|\u2019)"
_CAPITAL_NEXT = r"(?-i:(?=[A-Z]|\xc3[\x80-\x9e]))"
_WORD = rf"{_LETTER}{{1,30}}+"
_NAME = rf"(?:{_CAPITAL_NEXT}{_WORD}|\d{{1,3}}(?:st|nd|rd|th))"
_PARTICLE = r"(?:de|des|du|del|da|do|das|dos|la|le|les|las|los|el|am|an|der|den|im|d'|l')"
_NAMES = rf"(?:{_PARTICLE} ?){{0,2}}{_NAME}(?: (?:{_PARTICLE} ?){{0,2}}{_NAME}){{0,3}}"
_START = r"(?<![\w.:/=#\x80-\xff-])"
_NUMBER = r"\d{1,5}[a-z]?(?:[-/]\d{1,4})?(?![\w%]|[.:]\d| ?(?:[kmgt]b|ms)\b)"

_NEXT = r"(?:,? ?\n[ >]*|, ?| - | )"
_UNIT = r"(?:(?:apt|apartment|apto|suite|ste|unit|flat|floor|piso|sala)\b\.? ?#?|#)\w{1,5}\b|\d\d?o(?: [a-z])?\b"
_POSTCODE = r"\d{5}(?:-\d{3,4})?|\d{4}-\d{3}|(?-i:[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d)"
_TOWN = rf"(?:{_POSTCODE}|\d{{4}}) {_NAMES}|(?:{_NAMES}{_NEXT}){{1,3}}(?:{_POSTCODE})\b"
_UNIT_AND_TOWN = rf"(?:{_NEXT}(?:{_UNIT}))?(?P<town>{_NEXT}(?:{_TOWN}))?"

_ENGLISH = r"street|road|avenue|boulevard|terrace|crescent|parkway|highway"
_ENGLISH_IF_CAPITAL = r"st|rd|ave|blvd|lane|ln|drive|dr|way|court|ct|place|pl|square|sq|close|circle|gardens|pkwy|hwy"
_GERMAN = r"stra(?:ß|ss)e|str\.|gasse|allee|chaussee|straat|gatan|gade|vej|katu"
_GERMAN_OR_WORD = r"weg|platz|ring|damm|ufer|markt|graben"
_FRENCH = r"rue|avenue|av\.|boulevard|bd|impasse|allée|quai|chemin|faubourg"
_FRENCH_OR_WORD = r"place|route|cours"
_IBERIAN = (
    r"calle|c/|avenida|avda\.?|av\.|plaza|paseo|carrera|carrer|camino|rua|travessa|alameda|praça|estrada|rodovia"
    r"|piazza|viale"
)
_BOX = r"p\.? ?o\.? box|postfach|apartado|caixa postal"
_KANJI = r"(?:[\xe4-\xe9]..)"
_KANA = r"(?:\xe3[\x81-\x83].)"
_MUNICIPALITY = "区|市|町|村"
_HYPHEN = "-|\u2212|ー"
_NO_STREET = (
    r"(?:google|hard|shared|usb|network|one|flash|ssd|external|test|two|speicher|arbeits|stell|lager|listen)"
    r"[ -]?(?:drive|platz|way)|ring \d|in place|\d \w+ close"
)


def _span(data: bytes, start: int, end: int) -> SensitiveSpan:
    return SensitiveSpan(start, start + len(data[start:end].rstrip(b".")), "address")


def _street(candidates: str, street: str, *, also_a_word: bool = False) -> RedactionRule:
    """Looks for `street` around each candidate. If it is also a word, a town must follow or the clause must end."""

    def judge(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
        for found in pattern(street).finditer(data, max(0, start - _REACH), min(end, start + _REACH) + _REACH):
            if found.start() < end and start < found.end() and (rest := match_at(_UNIT_AND_TOWN, data, found.end())):
                is_likely = not also_a_word or match_at(r"[,.]?[ \t]*(?:\n|$)|[,.] ", data, found.end())
                if rest["town"] or (is_likely and not contains(_NO_STREET, found[0])):
                    yield _span(data, found.start(), rest.end())

    return RedactionRule(candidates, judge)


english = _street(
    rf"(?i)\d[a-z]?,? (?:[^\s\d]+ |\d+\w\w ){{1,4}}(?:{_ENGLISH})\b",
    rf"{_START}{_NUMBER},? (?:(?:{_NAME} ){{1,4}}|(?!(?:the|an?|of|on|per|in) ){_WORD} )(?:{_ENGLISH})\b",
)
english_short = _street(
    rf"\d[A-Za-z]?,? (?:[A-Z]\S* |\d+\w\w ){{1,4}}(?i:{_ENGLISH_IF_CAPITAL})\b",
    rf"{_START}{_NUMBER},? (?:{_NAME} ){{1,4}}{_CAPITAL_NEXT}(?:{_ENGLISH_IF_CAPITAL})\b(?:\.(?=,))?(?: [NS][EW]\b)?",
)
german = _street(
    rf"(?i)(?:{_GERMAN}) ?\d",
    rf"{_START}(?:{_NAME} |{_LETTER}{{3,40}}?)(?:{_GERMAN}) ?{_NUMBER}",
)
german_word = _street(
    rf"(?:[a-z](?:{_GERMAN_OR_WORD})|[ -](?:{_GERMAN_OR_WORD.title()})) \d",
    rf"{_START}(?:{_NAME} |{_CAPITAL_NEXT}{_LETTER}{{3,40}}?)(?:{_GERMAN_OR_WORD}) {_NUMBER}",
    also_a_word=True,
)
french = _street(
    rf"(?i)\d(?: ?bis| ?ter)?,? (?:{_FRENCH}) ",
    rf"{_START}\d{{1,4}}(?: ?bis| ?ter)?,? (?:{_FRENCH}) (?:{_NAMES}|(?:{_PARTICLE} ){{0,2}}{_WORD})",
)
french_word = _street(
    rf"(?i)\d,? (?:{_FRENCH_OR_WORD}) ",
    rf"{_START}\d{{1,4}},? (?:{_FRENCH_OR_WORD}) {_NAMES}",
    also_a_word=True,
)
iberian = _street(
    rf"(?i)\b(?:{_IBERIAN})(?: |\b)[^\s]",
    rf"{_START}(?:{_IBERIAN})(?: |(?<=[./]){_CAPITAL_NEXT})(?:\d\d? de )?(?:{_NAMES}|(?:{_PARTICLE} ){{0,2}}{_WORD}),? "
    rf"(?:n(?:°|\.?o\.?|úmero) ?|#)?{_NUMBER}",
)
japanese = _street(
    rf"(?:{_MUNICIPALITY})[^\x00-\x7f]* ?(?:\d+(?:{_HYPHEN}|の|番)|\d*丁目)",
    rf"{_KANJI}{{1,10}}(?:{_MUNICIPALITY})(?:{_KANJI}|{_KANA}){{0,10}}? ?"
    rf"(?:\d{{1,4}}(?:{_HYPHEN}|の)\d|\d*丁目|\d{{1,4}}番)(?:\d|{_HYPHEN}|番|地|号|の(?=\d))*",
)
japanese_postcode = _street(r"〒 ?\d{3}", r"〒 ?\d{3}-?\d{4}")
box = _street(rf"(?i)\b(?:{_BOX}) \d", rf"(?:{_BOX}) \d{{1,6}}")
before_a_postcode = _street(
    r"\d[a-z]?(?:, ?|\n)\d{5} [A-Z]",
    rf"{_START}{_NAME}(?: {_PARTICLE})?(?: {_NAME}){{0,2}} \d{{1,3}}[a-z]?(?=(?:, ?|\n)\d{{5}} {_NAME})",
)
before_a_unit = _street(
    r"\d,?\s+(?:Apt|Suite)\.? \d",
    rf"{_START}(?:{_NUMBER} )?{_NAME}(?: {_WORD}){{0,2}} {_NUMBER}(?=,?\s+(?:Apt|Suite))",
)

_LABEL = r"address|adresse|anschrift|dirección|domicilio|endereço|morada|住所"
_OF_A_MACHINE = r"(?:ip|ipv\d|mac|e?-?mail|web|server|host|memory|remote|local|base|bind|link|[a-z]\.)[ _-]?"
_ANY_STREET = rf"(?:{_NUMBER},? ){{1,2}}{_NAMES}(?: {_NUMBER})?|{_NAME}(?: {_WORD}){{0,3}},? {_NUMBER}"


@rule(rf"(?i)(?:{_LABEL})(?: is| ist| lautet| est| es| é|は| ?:)|\b(?:lives? at|located at|wohne in)")
def after_a_label(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    """Words and a house number in either order, which covers the languages whose streets have no rule."""
    found = match_at(rf":?\s{{0,4}}({_ANY_STREET}){_UNIT_AND_TOWN}", data, end)
    if found and not preceded_by(_OF_A_MACHINE, data, start, 10):
        yield _span(data, found.start(1), found.end())


RULES = (
    *(english, english_short, german, german_word, french, french_word, iberian, japanese, japanese_postcode),
    *(box, before_a_postcode, before_a_unit, after_a_label),
)
