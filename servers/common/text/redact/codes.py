"""Short numbers and codes that only the words before them give away: CVVs, bank accounts, backup codes and the like."""

from collections.abc import Iterator

from servers.common.text.redact.rules import (
    Kind,
    RedactionRule,
    SensitiveSpan,
    contains,
    match_at,
    matches_whole,
    preceded_by,
    rule,
)

_LINK = (
    r"(?:[ _-]?(?:number|num|no|nr|code|#))?(?: \([^()\n]{1,30}\)| on (?:the back|(?:my|the) card))?"
    r"(?:\s(?:is|was|are|ist|lautet|sind|est|sont|es|son|é|são)|は)?(?:[\s\"'\\.:=#>*|`-]|n°|nº){0,8}"
)


def _after_a_label(kind: Kind, label: str, value: str) -> RedactionRule:
    def judge(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
        found = match_at(rf"(?:{label}){_LINK}(?P<value>{value})(?![\w]|[.:/-]\d)", data, start)
        if found and not preceded_by(r"[a-z]", data, start, 1):
            yield SensitiveSpan(*found.span("value"), kind)

    return RedactionRule(rf"(?i){label}", judge)


_CARD_CODE = (
    r"cv[vc]2?|csc|(?:card )?security[ _]code|card verification (?:value|code)"
    r"|(?:digits|code|number) on the back|(?:karten)?prüf(?:nummer|ziffer)"
    r"|sicherheitscode|cryptogramme(?: visuel)?|code de sécurité"
    r"|c(?:o|ó)digo de segur(?:idad|ança)|セキュリティ(?:ー)?コード"
)
_BANK = (
    r"(?:bank|checking|savings)[ _]?(?:account|acct)|(?:account|acct\.?|a/c)[ _]?(?:number|num|no|#)"
    r"|routing(?:[ _]transit)?[ _:#]"
    r"|aba|sort[ _-]?code|bsb|transit[ _]number|konto-?(?:nummer|nr)|bankleitzahl|blz|rib|num(?:e|é)ro de compte"
    r"|n(?:u|ú)mero d[ea] (?:cuenta|conta)|cuenta bancaria|clabe|cbu|conta(?: corrente| bancária)"
    r"|agência|口座番号|支店番号"
)
_IDENTITY = (
    r"passport|driver'?s? licen[sc]e|national (?:insurance|id)|tax(?:payer)? id|(?:reise)?pass-?(?:nummer|nr)"
    r"|(?:personal)?ausweis(?:nummer)?|steuer-?id|passeport|sécurité sociale|pasaporte"
    r"|passaporte|dni|nie|cpf|マイナンバー"
)
_BIRTH = (
    r"date[ _]of[ _]birth|birth[ _]?da(?:te|y)|dob|born on|geburtsdatum|geboren am|date de naissance"
    r"|fecha de nacimiento|data de nascimento|生年月日"
)
_DATE = (
    r"\d{1,4}[./-]\d\d?[./-]\d{1,4}|\d{4}年\d\d?月\d\d?日|[a-z]{3,9} \d\d?(?:st|nd|rd|th)?,? \d{4}"
    r"|\d\d?(?:st|nd|rd|th|\.)? (?:de |of )?[a-z\x80-\xff]{3,10} (?:de )?\d{4}"
)


@rule(r"(?:\]|\d{4})[ ,;|]+(?:exp\w*:? )?[01]\d/(?:20)?\d\d[ ,;|]+\d{3,4}\b")
def code_after_an_expiry(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    if preceded_by(r"\[card(?:-\d+)?", data, start, 12):  # the card itself went in the pass before
        yield SensitiveSpan(start + len(data[start:end].rstrip(b"0123456789")), end, "secret")


_SIGN_IN_CODES = (
    r"(?:backup|recovery|scratch|one-time|verification|authenticator|2fa|mfa|otp|sms)[ _-]?(?:codes?|keys?)"
    r"|(?:wiederherstellungs|sicherungs|bestätigungs|einmal|ersatz)-?codes?"
    r"|codes? de (?:secours|récupération|vérification)"
    r"|c(?:o|ó)digos? de (?:respaldo|recuperaci(?:o|ó)n|verificaci(?:o|ó)n|recuperação|verificação|backup)"
    r"|(?:バックアップ|リカバリ(?:ー)?|認証|確認)コード"
)
_CODE = r"\d{3,5}(?:[ -]\d{3,5}){1,2}(?![\w-])|[a-z0-9]{4,8}(?:-[a-z0-9]{4,8})+|[a-z0-9]{6,16}"
_CODE_OF_LETTERS = r"\w{5}-\w{5}|(?-i:[A-Z]{4}(?:-[A-Z]{4})+)"
_BETWEEN_CODES = r"(?:[\s,;*>`\"'-]|、|•|\d\d?[.)]\s|(?:and|or|und|et|y|e)\s){0,24}+"
_BACKUP = r"backup|recover|scratch|wieder|sicher|ersatz|secours|cup|respaldo|バック|リカ"  # such codes do not expire


@rule(rf"(?i){_SIGN_IN_CODES}")
def sign_in_codes(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    """One code or a list of them, directly after the label or after the colon that ends its sentence."""
    opening = match_at(rf"(?:[^\n:.]|\n(?!\n)){{0,60}}:(?!\d)|{_LINK}", data, end)
    at = opening.end() if opening else end
    is_backup = contains(_BACKUP, data[start:end])
    while code := match_at(rf"{_BETWEEN_CODES}({_CODE})(?![\w]|[.:/-]\w)", data, at):
        if not contains(r"\d", code[1]) and not (is_backup and matches_whole(_CODE_OF_LETTERS, code[1])):
            return
        yield SensitiveSpan(*code.span(1), "secret", leaked=is_backup and len(code[1]) >= 8)
        at = code.end()


PERSONAL_RULES = (
    _after_a_label("secret", _CARD_CODE, r"\d{3,8}"),
    _after_a_label("bank", _BANK, r"\d(?:[ .-]?\d){4,24}"),
    _after_a_label(
        "id", _IDENTITY, r"[a-z]{0,5} ?\d(?:[ .-]?\d){5,14}[a-z0-9]{0,6}|(?=[a-z]*\d[a-z]*\d)[a-z0-9]{8,18}"
    ),
    _after_a_label("birthdate", _BIRTH, _DATE),
    code_after_an_expiry,
)
