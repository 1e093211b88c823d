"""Secrets that no label introduces, told by their shape and by what the sentences around them are about.

Only for customers' text. The evidence is weaker than a label's, so these are removed and raise no alarm.
"""

from collections.abc import Iterator

from servers.common.text.redact import values
from servers.common.text.redact.labelled import NO_SECRET, PASSWORD
from servers.common.text.redact.random_tokens import is_known_id
from servers.common.text.redact.rules import (
    SensitiveSpan,
    contains,
    match_at,
    matches_whole,
    pattern,
    preceded_by,
    rule,
)

_REACH = 160  # bytes either side of the word that gives the topic

_LOG_OR_CODE = r"\d:\d\d:\d\d|(?-i:\b(?:INFO|WARN|ERROR|DEBUG)\b)|^\s*at \S+\(|File \"|[;{]\s*$"
_OPENS_SOMETHING = (
    r"(?:log|sign)(?:ged|ed|ging|ing)?[ -]?(?:me |us )?[io]n(?:to)?\b|credentials?|creds|user ?name|user:|wi-?fi"
    r"|unlock|lock(?:s|ed)? (?:me |us )?out|protected|decrypt|keystore"
    r"|my (?:details|info)|(?:get|let me) in(?:to)?\b|s?ftp|vpn|my account"
    r"|anmeld|einlogg|zugang|connecter|connexion|identifiant|iniciar sesi|acceder|entrar|inlogg|accedere|ログイン"
)
_SAYS_PASSWORD = rf"{PASSWORD}|\b(?:pwd?|p/w|secret word)\b|(?:^|[,;] )pass |(?m:^)p ?:"
_WORD = r"(?<![^\s(\"'`:])(?:[\w!@#$%^&*+-]|\.(?=\w)|[\xc3-\xc5][\x80-\xbf]){8,40}+(?=[.,;?)\"'`]{0,3}(?:\s|$))"
_LETTER = r"(?:[a-z]|[\xc3-\xc5][\x80-\xbf])"
_MARK = r"[!@#$%^&*._+-]"
# Words, then a number: how people meet a form's demands.
_WORDS_AND_A_NUMBER = (
    rf"(?:(?-i:[A-Z]{_LETTER}{{2,20}}(?:{_MARK}?[A-Z]{_LETTER}{{2,20}}){{0,3}})(?:{_MARK}?\d{{2,8}}[a-z]?|{_MARK}\d)"
    r"|(?-i:[A-Z][a-z]{3,20}[24][A-Z][a-z]{2,20})|(?-i:[a-z]{6,20}|[A-Z]{6,20})\d{2,4})[!@#$%^&*]{0,3}"
)
_NUMBERED_THING = (
    r"^(?:issue|bug|ticket|case|order|invoice|step|page|line|thread|worker|pool|node|server|host(?:name)?|port|build|release"
    r"|version|form|microsoft|dynamics|route|code|status|python|java|php)[#_.-]?\d"
)
_NAMES_ANOTHER_THING = (
    r"(?:user(?:id)?|(?:user|report|file|account) ?name|error|code|server|host|device|version)(?: is| was)?\W+"
)


def _is_in_prose(data: bytes, at: int) -> bool:
    before, after = data[max(0, at - _REACH) : at], data[at : at + _REACH]
    return not contains(_LOG_OR_CODE, before.rpartition(b"\n")[2] + after.partition(b"\n")[0])


@rule(rf"(?i){_SAYS_PASSWORD}|\b(?:{_OPENS_SOMETHING})")
def password_near_talk_of_access(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    """I tried my usual one, Maple2019, but cannot sign in."""
    if not _is_in_prose(data, start):
        return
    says_password = contains(_SAYS_PASSWORD, data[start:end])
    for word in pattern(_WORD).finditer(data, max(0, start - _REACH), end + 2 * _REACH):
        if word.start() > end + _REACH:
            return
        between = data[min(end, word.end()) : max(start, word.start())]
        is_near_label = says_password and len(between) < 60 and not contains(r"[.!?]\s|\n", between)
        has_the_shape = matches_whole(_WORDS_AND_A_NUMBER, word[0]) or (
            is_near_label and values.is_chosen_password(word[0])
        )
        if has_the_shape and not _is_something_else(data, *word.span()):
            yield SensitiveSpan(*word.span(), "secret")


def _is_something_else(data: bytes, start: int, end: int) -> bool:
    return (
        contains(_NUMBERED_THING, data[start:end])
        or not values.could_be_password(data[start:end])
        or preceded_by(_NAMES_ANOTHER_THING, data, start)
        or is_known_id(data, start, end)
        or not _is_in_prose(data, start)
    )


_HEX_KEY = rf"(?:{values.UUID}|[0-9a-f]{{24,40}})"
_NAMES_AN_ID = r"\b(?:ids?|event|sentry|commit|trace|request|order|invoice|hash|uuid|ref\w*|error|for|of|in|on)\b"


@rule(rf"(?i)\b(?:key|token|secret)(?: [a-z']+){{0,4}}:?\s+[\"'`]?{_HEX_KEY}\b")
def hexadecimal_key(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    """It reads as a commit or an id, unless the customer calls it a key."""
    value = pattern(rf"\b{_HEX_KEY}\Z").search(data, start, end)
    is_other_key = preceded_by(rf"(?:{NO_SECRET}|duplicate|row|object)[ _-]", data, start)
    if value and not is_other_key and not contains(_NAMES_AN_ID, data[start:end]) and _is_in_prose(data, start):
        yield SensitiveSpan(*value.span(), "secret")


_ONE_TIME_PATH = r"reset|password|magic|invit|verif|confirm|activat|unlock|recover"


@rule(rf"(?i)[/_-](?:{_ONE_TIME_PATH})[a-z_-]*/(?:\w{{1,12}}/)?{_HEX_KEY}\b")
def one_time_link(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    yield SensitiveSpan(data.rindex(b"/", start, end) + 1, end, "secret")


_SENDS_A_CODE = (
    r"2fa|mfa|two[ -](?:factor|step)|authenticator|sms|text message|texted"
    r"|(?:verification|confirmation) e?-?mail|(?-i:PIN)"
    r"|(?:door|access|entry|unlock|admin|alarm|login|sign-in|pin) code"
)


@rule(rf"(?i)\b(?:{_SENDS_A_CODE})\b[^\d]{{1,60}}\d{{3}}")
def short_code(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    """The code in the text message was 482 913."""
    code = match_at(r"(?:\d{3}[ -]\d{3}|\d{4,8})(?![\w-]|[.,:/ ]\d)", data, end - 3)
    is_given = preceded_by(r"(?:\b(?:is|was|me|us|says|shows|code|pin|had|entered|typed)|[:,])\s+[\"']?", data, end - 3)
    names_an_error = contains(r"error|status|fail|zip|post", data[start:end])
    is_year = code and matches_whole(r"20\d\d", code[0]) and not data.startswith(b"PIN", start)
    if code and is_given and not is_year and not names_an_error and not contains(r"[.!?]\s|\n\n", data[start:end]):
        yield SensitiveSpan(*code.span(), "secret")


@rule(r"(?i)(?:security|secret) (?:question|answer)|maiden name|memorable (?:word|answer)")
def security_answer(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    answer = match_at(
        r"(?:(?<!question)|(?:[^\n]|\n(?!\n)){0,80}?\banswer(?: to it)?)(?: is:?| was|:| =)\s+[\"']?"
        r"((?-i:[\w\x80-\xff-]{3,30}+(?: [A-Z][a-z]+){0,2}))(?=[\"']?(?:[.,;)]|[ \t]*(?:\n|$)| and | but ))",
        data,
        end,
    )
    if answer and not values.is_prose(answer[1]):
        yield SensitiveSpan(*answer.span(1), "secret")


@rule(r"(?i)(?:recovery|seed|backup|mnemonic|secret) (?:phrase|words)")
def recovery_phrase(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    """Twelve words or more, with none of the short ones that a sentence would have."""
    word = r"(?!(?:the|and|but|was|not|for)\b)[a-z]{3,8}\b"
    if phrase := match_at(rf"(?: is| are| was)?:?\s+[\"']?({word}(?:,?\s+{word}){{11,23}})", data, end, 400):
        yield SensitiveSpan(*phrase.span(1), "secret")


@rule(r"(?i)\b(?:key|secret|code)(?: is| was)?:?\s+[a-z2-7]{4}(?: [a-z2-7]{4}){3,15}\b")
def key_in_groups(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    """An authenticator's set-up key, as sites print it."""
    key = pattern(r"(?<=\s)\w{4}(?: \w{4})+\Z").search(data, start + 1, end)
    if key and contains(r"[a-z]\d|\d[a-z]", key[0]):
        yield SensitiveSpan(*key.span(), "secret")


@rule(r"(?i)\b(?:my|our) password(?: \(|, )")
def password_beside_an_aside(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    """My password (daffodil) fails. My password, if you need it, is daffodil."""
    found = match_at(r"(?<=\()(\w{6,40})\)|(?<=, )[a-z ']{3,40}, is (\w{6,40})(?=[.,]|[ \t]*(?:\n|$))", data, end)
    if found and found.lastindex and values.could_be_password(found[found.lastindex]):
        yield SensitiveSpan(*found.span(found.lastindex), "secret")


RULES = (
    password_beside_an_aside,
    hexadecimal_key,
    one_time_link,
    short_code,
    security_answer,
    recovery_phrase,
    key_in_groups,
)
