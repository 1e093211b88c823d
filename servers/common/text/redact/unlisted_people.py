"""People whom no record lists, recognised by how they are introduced, and emails that are spelled out."""

from collections.abc import Iterator

from servers.common.text.redact.name_words import ORDINARY_WORDS
from servers.common.text.redact.rules import SensitiveSpan, match_at, rule

_NAME = r"(?-i:(?:[A-Z]|\xc3[\x80-\x9e])(?:[a-z]|[\xc3-\xc5][\x80-\xbf]|['-][A-Z])++)"
_NAMES = rf"{_NAME}(?: (?:(?:de|da|van|von) )?{_NAME}){{0,2}}"
_INTRODUCTION = (
    r"\b(?:(?i:my name is|mein name ist|ich hei(?:ß|ss)e|je m'appelle|me llamo|mi nombre es"
    r"|meu nome é|me chamo|(?:my|our) (?:colleague|coworker|boss|accountant))"
    r"|(?:Mr|Mrs|Ms|Dr|Mme|Sr|Sra)\.?|Herrn?|Frau|Monsieur|Madame),? "
)
_SIGN_OFF = (
    r"(?im)^(?:(?:best|kind|warm) regards|regards|sincerely|(?:mit )?\w+ grü(?:ß|ss)en?"
    r"|cordialement|saludos|atenciosamente),?\n+"
)


@rule(f"{_INTRODUCTION}|{_SIGN_OFF}")
def introduced(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    name = match_at(rf"{_NAMES}(?![\w(]|\.\w)", data, end)
    if name and name[0].decode().lower().split()[0] not in ORDINARY_WORDS:
        yield SensitiveSpan(*name.span(), "name", identity=name[0].lower())


@rule(r"(?i)\b[\w.]+ at [\w-]+ (?:dot|\[dot\]|\(dot\)) [a-z]{2}")
def spelled_out_email(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    local, _, domain = data[start:end].split(b" ")[:3]
    if domain.decode().lower() not in ORDINARY_WORDS or local.decode().lower() not in ORDINARY_WORDS:
        yield SensitiveSpan(start, start + len(local), "email")


RULES = (introduced, spelled_out_email)
