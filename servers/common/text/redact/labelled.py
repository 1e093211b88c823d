"""Secrets recognised by the label before them: in configuration, JSON, XML, URLs, flags, code and prose."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Literal, NamedTuple

from servers.common.text.redact import values
from servers.common.text.redact.rules import (
    RedactionRule,
    SensitiveSpan,
    contains,
    match_at,
    matches_whole,
    pattern,
    preceded_by,
    rule,
)

# What a label says about its value:
#   password, key   any literal is a secret
#   token           only a value that looks generated is a secret
#   session         as for token, but the value expires by itself, so it is not flagged as a leak
Label = Literal["password", "key", "token", "session"]

PASSWORD = (
    r"pass(?:word|wd|phrase|code|wort)|kennwort|contrase(?:ñ|n)a|senha|palavra.passe|mot.de.passe"
    r"|mdp|wachtwoord|пароль|Пароль|密码"
    r"|パスワード|暗証番号|密碼|비밀번호|pasword|passw(?:rd|od|ard|rod|orld)|passord|lösenord|adgangskode|salasana"
    r"|hasło|heslo|jelszó|şifre|Şifre"
)
_QUALIFIER = r"(?:s|[_.-]?(?:\d|hash|base|data|value|confirm(?:ation)?|prod|live|staging|dev|test|admin|old|new))?"
_WORD = (
    rf"(?:{PASSWORD}|pass|pwd?|secret|token|key|credential|auth|signature|sig|sess(?:ion)?(?:[_-]?id)?|sid|salt"
    rf"|cv[vc]|otp|pin){_QUALIFIER}"
)
_KEY_KINDS = "api|secret|access|private|account|app|auth|client|master|signing|encryption|licen[sc]e|subscription|admin"
NO_SECRET = "public|pub|primary|foreign|cache|sort|partition|idempotency|page|next|continuation|sync|unexpected|bad"
# By how a name ends, written in snake case. The first that fits decides.
_LABELS: tuple[tuple[Label | None, str], ...] = (
    (None, rf"_(?:{NO_SECRET})_?(?:key|token)|_(?:first|second|render|one|test)_pass|_old_?pwd"),
    (None, r"_(?:has|is|use|using|show|allow|require|forgot|no|ask|prompt|need)s?_\w+"),
    ("session", r"(?:[cx]srf\w*|authenticity_|verification_?|reset_|security_)token|signature|amz_credential|_sig"),
    ("session", r"sess(?:ion)?(?:_?id|_key)?|_sid|salt"),
    ("password", rf"{PASSWORD}|_pass|pwd|_pw|(?:require|store|key)pass|cv[vc]|_otp|_pin"),
    ("key", rf"secret|(?:{_KEY_KINDS})_?key|(?:api|access|auth|refresh|bearer|bot|private|session)_?token"),
    ("token", r"token|credential|_auth"),
)
_NAME_START = rf"(?:\b(?:{_KEY_KINDS}|{NO_SECRET}|refresh|bearer|using) )?(?<![\w.-])[\w.-]*\Z"
_ALSO_A_WORD = r"pass|pin|pw|otp|sig|auth"

_CLOSE = r"(?:\\*[\"'`\]*]|&quot;|%22){0,3}"
_OPEN = r"(?:[bru@]?\\*[\"'`])"
_JOINS = {
    "pair": rf"(?:{_CLOSE},?\s*{_OPEN}?value{_CLOSE} ?[:=] ?|</name>\s*<value>)",
    "below": r"(?: is| )?:\s*\n[\s>]*",
    "assign": rf"{_CLOSE}[ \t]*(?:: ?[\w&]+ = |=>|:=|={{1,3}}|:(?:\*\* )?|%3[AD])[ \t]*",
    "element": r">(?:<!\[CDATA\[)?",
    "prose": r"(?:'s|(?: (?:for|of|on|to)(?: [\w@.'\[\]-]+){1,4})?"
    r"(?: |\n[> ]*)(?:is|was|ist|lautet|est|es|é|(?:is |was )?(?:set|reset|changed) to|to)(?: now| still)?:?"
    r"| (?:for|of|on|to)(?: [\w@.'\[\]-]+){1,4}:)(?: *\n[> ]*| +)",
    "argument": rf"(?:\(|[\"'], ?)(?:default=)?{_OPEN}",
    "space": r"[ \t]+(?:(?:->?|\|)[ \t]+)?",
}
_JOIN = "|".join(f"(?P<{name}>{source})" for name, source in _JOINS.items())
_QUOTED = (
    r"(?:[bru@]|\[)?(?P<quote>\\{0,3}[\"'`]|&quot;|%22)(?P<value>(?:\\.|[^\\\n])*?)(?P=quote)"
    "|(?:\u201c|\u2018)(?P<curly>.*?)(?:\u201d|\u2019)"
)
# An opening quote without its partner is a line that was cut short.
_BARE = r"(?:\\*[\"'](?=\w))?((?:[^\s\"'`\\&;,<]++|[&;,](?![\w.-]+[=:]|\s|$|amp;|[\"'\\])|<(?!/|br)|\\(?![nrt\"'\\]))+)"
_REMOVED = (b"[secret", b'"[secret', b' "[secret', b" [secret")
_JUDGED_BYTES = 400  # only this much of a value is examined, though all of it is removed


class _LabelledValue(NamedTuple):
    """A label, its value, and what joins them."""

    name: bytes
    label: Label
    join: re.Match[bytes]
    value: bytes
    start: int
    quoted: bool
    in_url: bool

    def is_followed_by(self, source: str) -> bool:
        return bool(match_at(source, self.join.string, self.start + len(self.value)))


@lru_cache(maxsize=4096)
def label_of(name: bytes) -> Label | None:
    if name.isalnum() and values.is_random(name) and not contains("passw|secret|token|apikey", name):
        return None  # an id that happens to end like a short label
    words = b"_" + pattern(r"[ .-]|(?-i:(?<=[a-z])(?=[A-Z]))").sub(b"_", name)
    for label, ending in _LABELS:
        if contains(rf"(?:{ending}){_QUALIFIER}$", words):
            # A plural, as in max_tokens or secrets, usually labels a count or a list of names.
            return "token" if label in ("password", "key") and name.endswith((b"ts", b"ns", b"ys")) else label
    return "token" if matches_whole(r"(?-i:[A-Z0-9_]+_KEY)", name) else None


def _labelled_value(data: bytes, start: int) -> _LabelledValue | None:
    word = match_at(rf"{_WORD}(?![a-z])", data, start + (data[start] == ord("-")))
    if not word:
        return None
    head = pattern(_NAME_START).search(data, max(0, word.start() - 48), word.start())
    name = (head[0] if head else b"") + word[0]
    opener = data[max(0, word.end() - len(name) - 1) : word.end() - len(name)]
    if opener == b"[" and match_at(r"secret(?:-\d+\]|\](?!=))", data, word.start()):
        return None  # a placeholder
    label = label_of(name) or ("token" if opener in (b"?", b"&") and name == b"key" else None)
    join = label and match_at(_JOIN, data, word.end())
    if not label or not join or data.startswith(b"::", word.end()) or (opener == b"/" and name == b"passwd"):
        return None

    at = join.end() - (join.lastgroup == "argument")
    if join[0].endswith((b">", b"[")) and not join[0].endswith(b"=>"):
        found = match_at(r"([^<\n]+?)(?:\]\]>)?</", data, at, 10 * _JUDGED_BYTES)
        value, at, quoted = found[1] if found else b"", at, True
    elif found := match_at(_QUOTED, data, at, _JUDGED_BYTES):
        group = "value" if found["quote"] else "curly"
        value, at, quoted = found[group], found.start(group), True
    elif found := match_at(_BARE, data, at, _JUDGED_BYTES):
        value, at, quoted = _unpunctuated(found[1]), found.start(1), False
    else:
        return None
    return _LabelledValue(name, label, join, value, at, quoted, opener in (b"?", b"&", b"%") or b"%" in join[0])


def _unpunctuated(value: bytes) -> bytes:
    unopened = bytes(closing for opening, closing in (b"()", b"[]", b"{}") if opening not in value)
    return value.rstrip(b".:" + unopened)


def _secret(data: bytes, start: int, end: int, *, code: bool) -> Iterator[SensitiveSpan]:
    """Yields the value after the label at `start`, if it is a secret."""
    labelled = None if data.startswith(_REMOVED, end) else _labelled_value(data, start)
    if not labelled or _is_something_else(labelled):
        return
    label, value = labelled.label, labelled.value
    looks_secret = values.looks_like_token(value) or (
        label in ("password", "key") and values.looks_like_password(value)
    )
    if not _is_secret(labelled, looks_secret=looks_secret, code=code):
        return
    end = labelled.start + len(value)
    may_go_on = len(value) > _JUDGED_BYTES - 8 and not labelled.quoted
    if may_go_on and (whole := match_at(_BARE, data, labelled.start, len(data))):
        end = whole.end()
    expires = label == "session" or (label == "token" and labelled.in_url)
    leaked = looks_secret and not expires and not _may_be_a_handle(labelled)
    yield SensitiveSpan(labelled.start, end, "secret", leaked=leaked)


def _is_something_else(labelled: _LabelledValue) -> bool:
    name, label, join, value = labelled[:4]
    if values.is_placeholder_or_location(value) or (not labelled.quoted and values.is_expression(value)):
        return True
    is_an_id = label == "session" and matches_whole(rf"{values.UUID}|0x[0-9a-f]{{1,16}}", value)
    if is_an_id and contains("sess|sid", name):
        return True  # it ties a log's lines together
    if value.startswith(name + b"_"):
        return True  # a name made from this one
    if join[0] == b":" and preceded_by(r"\w:[\w.-]+", join.string, join.start()):
        return True  # one of a row of names, as in org.apache:hadoop-auth:jar:3.5.0
    if join[0] == b":" and preceded_by(r"\$\{[\w.-]+", join.string, join.start(), 80):
        return True  # a fallback, which has its own rule
    if name == b"PASS" and join[0].startswith(b":"):
        return True  # a test runner's verdict
    return label in ("token", "session") and values.is_qualified_name(value)  # to a system's log, a token is any handle


def _is_secret(labelled: _LabelledValue, *, looks_secret: bool, code: bool) -> bool:
    """The looser the join between a label and its value, the more the value itself must look like a secret."""
    name, label, join, value = labelled[:4]
    if join.lastgroup in ("pair", "assign", "element") or name.startswith(b"--"):
        if labelled.quoted or labelled.in_url or _is_setting(labelled, code=code):
            return looks_secret or _is_plain_secret(labelled)
        return looks_secret and (values.is_random(value) or not values.is_variable(value))
    if join.lastgroup == "argument" and name.isupper() and label in ("password", "key"):
        return not value.isupper() and (looks_secret or _is_plain_secret(labelled))  # define("DB_PASSWORD", "...")
    if label != "password":
        return label != "session" and values.looks_like_token(value) and (label == "key" or values.is_random(value))
    if matches_whole(_ALSO_A_WORD, name):
        return values.is_surely_password(value) or (value.isdigit() and len(value) >= 4 and join[0].split() == [b"is"])
    if looks_secret and not values.is_variable(value):
        return True
    return join.lastgroup == "prose" and not code and _is_stated(labelled)


def _may_be_a_handle(labelled: _LabelledValue) -> bool:
    """Whether a "token" may be only a lock's or a window's id, as it often is in a system's log."""
    name, label, _, value = labelled[:4]
    if name == b"secret" and matches_whole(r"(?-i:(?:[a-z]+-)+(?:token|secret|tls|certs?)-[a-z0-9]{1,10})", value):
        return True  # the name of one of Kubernetes' secrets
    if label != "token" or name.isupper() or name.startswith(b"--"):
        return False
    is_generated = values.is_random(value) or contains(r"[a-z0-9+/]{24}", value)
    return not is_generated or matches_whole(rf"{values.UUID}|[0-9a-fx]{{,18}}", value)


def _is_setting(labelled: _LabelledValue, *, code: bool) -> bool:
    """Whether an unquoted value is the value itself, as in a shell or in YAML, and not a variable of some program."""
    join = labelled.join[0]
    if join == b"=" and labelled.name.isupper():
        return not labelled.is_followed_by(r"[,)]")
    if labelled.name.startswith(b"--"):
        return join == b"=" or not (
            labelled.value.isupper() or labelled.is_followed_by(r" [a-z]+ [a-z]") or labelled.value == b"option"
        )
    if values.is_variable(labelled.value):
        return False
    if join == b"=":
        return labelled.is_followed_by(r"\n|$" if code else r"[\s;&\"']|$")
    operator = join.strip(b" \t*")
    return (operator == b":" or (operator == b"=" and not code)) and labelled.is_followed_by(r"\.?[ \t]*(?:\n|\\n|$)")


def _is_plain_secret(labelled: _LabelledValue) -> bool:
    """Whether an ordinary-looking literal is a secret all the same, because of its label."""
    name, label, _, value = labelled[:4]
    if label in ("token", "session"):
        return name.endswith(b"_TOKEN") and len(value) >= 8 and not values.is_variable(value) and label == "token"
    if value.isdigit():
        return len(value) >= (3 if contains("cv[vc]", name) else 4)
    if matches_whole(_ALSO_A_WORD, name) and not labelled.quoted:
        return False
    names_itself = labelled.quoted and matches_whole(r"[a-z_ .-]*(?:password|key|token)[a-z_ .-]*", value)
    return len(value) >= 3 and not values.is_prose(value) and not names_itself


def _is_stated(labelled: _LabelledValue) -> bool:
    """Whether prose gives the value: `my password is sunshine`, but not `my password is rejected`."""
    if values.is_prose(labelled.value) or len(labelled.value) < 4:
        return False
    if labelled.quoted:
        return True
    ends_a_clause = labelled.value.isdigit() or labelled.is_followed_by(r"[.,]?[ \t]*(?:\n|$)|[.,] | and | but ")
    return ends_a_clause and labelled.join[0].strip() not in (b"to", b"'s")


# A label and a space are too common to check every time, so that value must contain a quote, a digit or a symbol.
_CANDIDATES = (
    rf"(?i){_WORD}(?:{_JOINS['pair']}|{_CLOSE}[ \t]*(?:[:=]|%3[AD])|>[^<\s]|><!|{_JOINS['prose']}|{_JOINS['argument']}"
    rf"|{_JOINS['space']}[A-Za-z_./-]*[\d\"'`!@#$%^&*+])"
    r"|(?:password|token|secret|key)[ \t]+[A-Za-z]{16}|-(?:password|passwd|token|secret|key) "
)
IN_TEXT = RedactionRule(_CANDIDATES, partial(_secret, code=False))
IN_CODE = RedactionRule(_CANDIDATES, partial(_secret, code=True))

_WORDS = r"[a-z]{2,15}(?: [a-z]{2,15}){2,7}"
_SPEECH = r"i|we|you|my|our|no|n?t|an?|as|at|by|do|does|has|have|was|if|but|so|from|on|too|very|just|please|can|will"


@rule(rf"(?im)pass(?:word|phrase)(?: is:?|:|=) ?{_WORDS}\.?[ \t]*$")
def passphrase(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    """Plain words up to the line's end, with none of the small words that would make them a sentence."""
    found = match_at(rf"pass\w+(?: is:?|:|=) ?((?-i:{_WORDS}))\.?[ \t]*(?:\n|$)", data, start)
    if found and not values.is_prose(found[1]):
        first, *rest = found[1].split()
        # One word that describes, as "correct" does, may open a passphrase. Two make a complaint.
        describing = sum(map(values.is_prose, (first, *rest)))
        if describing < 2 and not first.endswith((b"ed", b"ing")) and not contains(rf"\b(?:{_SPEECH})\b", found[1]):
            yield SensitiveSpan(*found.span(1), "secret", leaked=len(rest) > 2)


_ANY_LABEL = rf"(?i:{PASSWORD}|credential|login|token|secret|key)"
_MIXED = r"[a-z]\d+[A-Z]|[A-Z]\d+[a-z]|\d[a-z]+[A-Z]|\d[A-Z]+[a-z]|\d[!#$%^&*]|[a-z][!@#$%^&*]\w*\d"
_SOMETHING_ELSE = r"ids?|request|trace|commit|uuid|hash|name|file|at|in|https?|order|invoice|ticket|event|number|ref"


@rule(rf"{_ANY_LABEL}(?:[sS]|_[A-Z]+)?(?:[^\w\n]+[A-Za-z]+){{0,5}}[^\w\n]+\w*(?:{_MIXED})")
def generated_value_nearby(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    """A value that looks generated, within a few words after a label. It covers wordings that no pattern lists."""
    label = match_at(_ANY_LABEL, data, start)
    if not label or preceded_by(rf"(?:{NO_SECRET})[ _-]?", data, start, 16) or match_at("%", data, label.end()):
        return
    name = label[0].lower()
    if data[start - 1 : start] in (b"[", b"?", b"&") or data.startswith(b"=[", label.end()):
        return  # a placeholder, or a query's parameter, which has been judged by its label
    if match_at(r"s?\.\w", data, label.end()) or preceded_by(r"\w\.", data, start, 2):
        return  # part of a package's name
    in_url = b"/" in b"".join(data[max(0, start - 80) : start + 1].split()[-1:])
    in_prose = not preceded_by(r"[\w?&-]|[cx]srf ", data, start, 5) and not in_url
    words = pattern(r"[\w~-]+" if in_url else r"(?:[\w+~!@#$%^*-]|\.(?=\w)|&(?![\w-]+[=;]))+")
    for word in words.finditer(data, label.end(), end + 200):
        if word.start() > end or matches_whole(_SOMETHING_ELSE, word[0]):
            return
        if name != b"login" and _is_generated(word[0]):
            rest = None if in_url else match_at(r"[\w+/=]+", data, word.end())
            leaked = in_prose and (name != b"key" or preceded_by(rf"\b(?:{_KEY_KINDS}|my|our) ", data, start))
            yield SensitiveSpan(word.start(), (rest or word).end(), "secret", leaked=leaked)
        elif name not in (b"token", b"key") and not in_url and values.is_surely_password(word[0]):
            yield SensitiveSpan(*word.span(), "secret", leaked=in_prose)


def _is_generated(word: bytes) -> bool:
    """Random, and neither hexadecimal as ids are, nor an object's name such as cus_..., an address or a file."""
    mixed_case = contains(r"(?-i:[G-Z])", word) and contains(r"(?-i:[g-z])", word)
    return mixed_case and values.is_random(word) and not contains(r"^(?-i:[a-z]{2,5}_)|@|\.\w{2,4}$", word)
