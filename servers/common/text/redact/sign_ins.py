"""Passwords as people hand them over: beside a user's name, before their label, or some words or a line after it.

These rules read all text and may raise the flag. Those in topics.py take weaker evidence, so they do neither.
"""

from collections.abc import Iterator

from servers.common.text.redact import values
from servers.common.text.redact.labelled import PASSWORD
from servers.common.text.redact.rules import (
    SensitiveSpan,
    contains,
    match_at,
    matches_whole,
    pattern,
    preceded_by,
    rule,
)

_GAP = r"(?:[ \t]*\n[ \t>]*|[ \t]+)"  # mail wraps a line wherever there is a space
_OPEN = r"(?:[\"'`(*]|“|„|« ?|「){0,2}"
_VALUE = r"(?P<value>[!#-&(-_a-~]{4,128}+)"


def _password_span(data: bytes, start: int, end: int) -> SensitiveSpan:
    """The value without the sentence's punctuation. It is a sure leak if nothing but a password looks like it."""
    value = data[start:end].rstrip(b".,;:)").removesuffix(b"**")
    return SensitiveSpan(start, start + len(value), "secret", leaked=values.is_chosen_password(value))


_SIGN_IN = (
    r"log-?[io]ns?|sign-?in|credentials?|creds|zugang(?:sdaten)?|(?:anmelde|login-?)daten|identifiants?|credenciales"
    r"|credenciais|acces?so|ログイン(?:情報)?"
    r"|(?:user(?:name)?|e-?mail|login) ?(?:/|and|&) ?(?:pass(?:word)?|pwd?)|u/p"
    r"|(?:log(?:ged|ging)?|sign(?:ed|ing)?) ?[io]n (?:as|with|using)"
)
_USER_LABEL = (
    r"user(?: ?name)?|account|benutzer(?:name)?|konto|utilisateur|compte|usu(?:a|á)rio"
    r"|cuenta|conta|ユーザー(?:名)?|アカウント"
)
_USER = r"[\w.@+\\\[\]\x80-\xff-]{2,80}+(?: [a-z]++(?= / ))?"
_IS = r"(?: is| are| sind| sont| son| são|は)?"
_AND = "-|\u2013|and|with|und|mit|et|avec|y|con|e|com"
_DIVIDER = rf"{_GAP}?[/|]{_GAP}?|,{_GAP}|:[ \t]?|{_GAP}(?:{_AND}){_GAP}"


@rule(rf"(?i)(?:{_SIGN_IN}|{_USER_LABEL}){_IS}(?: ?:\s*|\s+)[^\s/|:,]+(?: \w+ /|\s*[/|]|[:,]|\s(?:{_AND})\s)")
def after_a_user(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    """login: dana / Winter2026"""
    pair = match_at(
        rf"(?:(?P<sign_in>{_SIGN_IN})|{_USER_LABEL})(?P<verb>{_IS})(?P<colon> ?:)?\s*{_OPEN}"
        rf"{_USER}[\"'`]?(?P<divider>{_DIVIDER}){_OPEN}{_VALUE}",
        data,
        start,
        400,
    )
    if not pair or preceded_by(r"[a-z_./\\-]", data, start, 1):
        return
    span = _password_span(data, *pair.span("value"))
    value = data[span.start : span.end]
    has_slash = pair["divider"].strip(b" \n>") == b"/"
    if span.leaked:
        # After "user", anything but a slash may only be the next field of a log's line.
        if has_slash or (pair["sign_in"] and (pair["colon"] or pair["verb"] or b" " in pair["sign_in"])):
            yield span
    elif has_slash and pair["sign_in"] and pair["colon"] and pair["divider"] != b"/":
        ends_the_clause = match_at(r"[.,;)]|[ \t]*(?:\n|$)", data, span.end)
        if values.could_be_password(value) and (ends_the_clause or values.looks_like_password(value)):
            yield span


@rule(r"@[\w-]+(?:\.[\w-]+)+(?:\s*[/|]\s+|\s+/|:)[^\s\d]")
def after_an_email(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    if value := match_at(_VALUE, data, end - 1):
        span = _password_span(data, *value.span())
        if span.leaked and b"/" not in value[0] and not preceded_by("git", data, start, 3):
            yield span._replace(leaked=b"|" not in data[start:end])


@rule(r"(?:\b[a-z][a-z.]+\d* / |\b(?:admin|root|demo|test|guest):)[A-Z][!-~]*\d")
def after_a_bare_user(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    """With no label at all it may be a menu's path, so it is removed but raises no alarm."""
    value = match_at(rf"[\w.]+(?: / |:){_VALUE}", data, start)
    if (
        value
        and (span := _password_span(data, *value.span("value"))).leaked
        and not preceded_by(r"[/.-]", data, start, 1)
    ):
        yield span._replace(leaked=False)


_IS_MY = (
    r"(?:is|was|as|ist|als|est|comme|es|como|é) (?:(?:my|our|the|his|her|their|mein|unser|das|mon|notre|le|mi|la"
    r"|nuestra|a|minha|nossa) ){0,2}(?:(?:new|old|current|temporary|admin|neues|nouveau|nueva|nova) )?"
).replace(" ", r"\s+")


@rule(rf"(?i)(?:\s{_IS_MY}|\s\(|が)(?:{PASSWORD})")
def before_its_label(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    """Winter2026 is my password"""
    found = pattern(rf"(?<![!#-&+-_a-~]){_OPEN}{_VALUE}(?:[\"'`]|”|」)?[ \t]*\Z").search(
        data, max(0, start - 140), start
    )
    if found and not match_at(r"\w| (?:reset|manager|field|policy|page|error|hash|prompt)", data, end):
        span = _password_span(data, *found.span("value"))
        if values.looks_like_password(value := data[span.start : span.end]) and values.could_be_password(value):
            yield span


_LINKS = r"is|was|are|to|be|now|ist|lautet|war|auf|est|était|es|era|é|foi|para|[:=]|=>|->|は|を|è|är|er|是|为|는"
_OTHER_SUBJECT = (
    r"\b(?:errors?|codes?|page|field|form|policy|manager|link|e?-?mail|browser|version|phone|device|user(?:name)?|id"
    r"|but|aber|mais|pero|name|fail\w*|reset|ticket|order|invoice|server|host|file|fehler\w*|benutzer\w*|erreur"
    r"|utilisateur|erro|usuario)\b|エラー"
)


@rule(rf"(?i)(?:{PASSWORD}|\b(?:pwd?|clave))[^\w=(\"']")
def after_its_label(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    """The password that we all use on staging is Winter2026, in any language and wherever the line is wrapped."""
    label = match_at(rf"{PASSWORD}|pwd?|clave", data, start)
    if not label or match_at(r"[a-z_.-]\w|[=(\"']", data, label.end()) or preceded_by(r"[a-z_./;,-]", data, start, 1):
        return
    is_complaint = preceded_by(r"(?:forgot|lost|reset|wrong|invalid|incorrect|bad)(?: my| the)? ", data, start)
    after = label.end() + data.startswith(b":", label.end())
    for word in pattern(rf"{_OPEN}{_VALUE}").finditer(data, after, after + 200):
        span = _password_span(data, *word.span("value"))
        between = data[label.end() : word.start()]
        is_alone = preceded_by(r"\n[> ]*", data, word.start()) and match_at(r"[ \t]*(?:\n|$)", data, word.end())
        if is_alone and span.leaked and matches_whole(r"[.:]?\s+|.{0,40}\bbelow[.:]?\s+", between) and not is_complaint:
            yield span
            return
        if len(between) > 70 or contains(rf"[.!?]\s|。|\[secret|\n.*\n.*\n|{_OTHER_SUBJECT}", between):
            return
        value = data[span.start : span.end]
        is_linked = contains(rf"(?:(?<![a-z])(?:{_LINKS})|:)[\s>]*\Z", between)
        if span.leaked:
            if is_linked or (matches_whole(r"[\s>*:]+", between) and not is_complaint):
                yield span
            return
        # In a Japanese sentence, a word in Latin letters stands out as a password does in an English one.
        stands_out = values.looks_like_password(value) or between.strip() == "は".encode()
        if is_linked and stands_out and values.could_be_password(value) and not values.is_variable(value):
            yield span
            return


@rule(rf"(?im)^[ \t>*]*(?:{PASSWORD}|(?:api|secret|access)[ _-]?(?:key|token)|token|secret)[ \t*:]*\n")
def under_its_label(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    """A form, with the label on one line and the value alone on the next."""
    found = match_at(rf"\n?[ \t>]*{_VALUE}[ \t]*(?:\n|$)", data, end)
    if not found or values.is_placeholder_or_location(value := found["value"]):
        return
    if contains(PASSWORD, data[start:end]):
        is_word = values.could_be_password(value) and not values.is_variable(value) and not contains(r"[:,(]$", value)
        if b":" in data[start:end] and (is_word or value.isdigit()):
            yield _password_span(data, *found.span("value"))
    elif values.looks_like_token(value):
        yield SensitiveSpan(*found.span("value"), "secret", leaked=len(value) >= 24)


RULES = (after_a_user, after_an_email, after_a_bare_user, before_its_label, after_its_label, under_its_label)
