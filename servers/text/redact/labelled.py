"""Secrets that can be told by the label before them: in configuration, JSON, XML, URLs, flags, code and prose."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Literal

from servers.text.redact import values
from servers.text.redact.rules import Finding, Rule, ahead, follows, holds, pattern, whole

# password: anything may be one. key: anything but a word. token: only what looks generated.
# session: the same, but it expires by itself or is no secret of the customer's, so there is nothing to rotate.
Label = Literal["password", "key", "token", "session"]

_PASSWORD = (
    r"pass(?:word|wd|phrase|code|wort)|kennwort|contraseña|senha|mot de passe|wachtwoord|пароль|Пароль|密码|パスワード"
)
_WORD = (
    rf"(?:{_PASSWORD}|pass|pwd?|secret|token|key|credentials?|auth|signature|sig|sess(?:ion)?(?:[_-]?id)?|salt|cv[vc]|otp|pin)"
    r"(?:[_.-]?(?:\d|hash|base|data|value|confirm(?:ation)?|prod|live|old|new))?"
)
_CLOSE = r"(?:\\*[\"'`\]*]){0,3}"
_OPEN = r"(?:[bru@]?\\*[\"'`])"
# How a label is joined to its value. The first four say outright that a value follows.
_JOINS = {
    "pair": rf"{_CLOSE},?\s*{_OPEN}?value{_CLOSE} ?[:=] ?",
    "assign": rf"{_CLOSE}[ \t]*(?:: ?[\w&]+ = |=>|:=|={{1,3}}|:(?!:)(?:\*\* )?|%3D)[ \t]*",
    "element": r">",
    "prose": r"(?: (?:for|of|on|to)(?: [\w@.'\[\]-]+){1,4})? (?:is|was|ist|est|es|é|(?:is |was )?(?:set|reset|changed) to|to)(?: now| still)?:? +",
    "below": r"(?: is)?:\s*\n\s*",
    "argument": rf"(?:\(|[\"'], ?)(?:default=)?(?:{_OPEN})",
    "space": r"[ \t]+",
}
_JOIN = "|".join(
    f"(?P<{name}>{_JOINS[name]})" for name in ("pair", "below", "assign", "element", "prose", "argument", "space")
)
_QUOTED = r"[bru@]?(?P<quote>\\{0,3}[\"'`])(?P<value>(?:\\.|[^\\\n])*?)(?P=quote)|(?:“|‘)(?P<curly>[^\n]*?)(?:”|’)"
_BARE = r"(?:[^\s\"'`\\&;,<]|[&;,](?![\w.-]+=|\s|$|amp;|[\"'\\])|<(?!/|br)|\\(?![nrt\"'\\]))+"
_LONGEST_VALUE = 8_000

_LABELS: tuple[tuple[Label | None, str], ...] = (
    (
        None,
        r"(?:public|pub|primary|foreign|cache|sort|partition|idempotency|page|next|continuation|sync|unexpected|bad)_?(?:key|token)",
    ),
    (
        None,
        r"(?:has|is|use|using|show|allow|require|forgot|no|ask|prompt|need)s?_\w+|(?:by|com|sur|first_|second_|render_|one_)pass|old_?pwd",
    ),
    (
        "session",
        r"(?:[cx]srf\w*|authenticity_|verification_?|reset_|security_)token|signature|amz_credential|_sig|salt",
    ),
    ("session", r"sess(?:ion)?(?:_?id|_key)?"),
    ("password", rf"{_PASSWORD}|_pass|pwd|_pw|(?:require|store|key)_?pass|cv[vc]|_otp|_pin"),
    (
        "key",
        r"secret|(?:api|secret|access|private|account|app|auth|client|master|signing|encryption|license|licence|subscription|admin|service)_?key",
    ),
    ("key", r"(?:api|access|auth|refresh|bearer|oauth|bot|private|session)_?token"),
    ("token", r"token|credentials?|_auth"),
)
_TWO_WORDS = r"(?:api|secret|access|private|licen[sc]e|auth|refresh|bearer|unexpected|bad|using) "


@lru_cache(maxsize=4096)
def _label(name: bytes) -> Label | None:
    words = b"_" + pattern(r"[ .-]|(?-i:(?<=[a-z])(?=[A-Z]))").sub(b"_", name).replace(b"_de_", b" de ")
    for label, ending in _LABELS:
        start = "" if label else "_"
        if holds(rf"{start}(?:{ending})(?:_?(?:\d|hash|base|data|value|confirm(?:ation)?|prod|live|old|new))?$", words):
            return label
    return "token" if whole(r"(?-i:[A-Z0-9_]+_KEY)", name) else None


def _secret(data: bytes, start: int, end: int, *, code: bool) -> Iterator[Finding]:
    start += data[start] == ord("-")
    word = ahead(rf"{_WORD}(?![a-z])", data, start)
    join = word and ahead(_JOIN, data, word.end())
    if not word or not join:
        return
    head = pattern(rf"(?:\b{_TWO_WORDS})?(?<![\w.-])[\w.-]*\Z").search(data, max(0, start - 48), start)
    name = (head[0] if head else b"") + word[0]
    in_url = follows(r"[?&%]", data, word.end() - len(name), 1) or join[0].upper() == b"%3D"
    label = _label(name) or ("token" if in_url and name == b"key" else None)
    if not label:
        return

    how = join.lastgroup
    at = join.end() - (how == "argument")
    if quoted := ahead(_QUOTED, data, at, _LONGEST_VALUE):
        span = quoted.span("value" if quoted["quote"] else "curly")
    elif bare := _bare(data, at, element=how == "element"):
        span = bare
    else:
        return
    value = data[slice(*span)]
    if values.is_stand_in(value) or values.is_place(value) or (not quoted and values.is_expression(value)):
        return

    generated = values.is_opaque(value)
    chosen = label in ("password", "key") and values.is_contrived(value)
    if how in ("pair", "assign", "element") or name.startswith(b"--"):
        literal = bool(quoted) or in_url or how == "element" or _is_setting(name, join, span[1], code=code)
        found = generated or chosen or _is_plain_secret(label, name, value, literal=literal, quoted=bool(quoted))
        found &= literal or values.is_random(value) or not values.is_variable(value)
    elif label == "password":
        found = (chosen and not values.is_variable(value)) or (
            how == "prose" and not code and _is_stated(join, span, quoted)
        )
    else:
        found = generated and (label == "key" or values.is_random(value)) and label != "session"
    if label == "session" and whole(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", value) and b"sess" in name.lower():
        return
    if found:
        shared_link = in_url and label == "token"
        yield Finding(*span, "secret", leaked=label != "session" and not shared_link and (generated or chosen))


def _bare(data: bytes, at: int, *, element: bool) -> tuple[int, int] | None:
    if element:
        text = ahead(r"[^<\n]+(?=</)", data, at, _LONGEST_VALUE)
        return text.span() if text else None
    # An opening quote without its partner is a line that was cut short.
    bare = ahead(rf"(?:\\*[\"'](?=\w))?({_BARE})", data, at, _LONGEST_VALUE)
    if not bare:
        return None
    value = bare[1].rstrip(b".:")
    for opening, closing in (b"()", b"[]", b"{}", b"()"):
        if opening not in value:
            value = value.rstrip(bytes([closing]))
    return bare.start(1), bare.start(1) + len(value)


def _is_setting(name: bytes, join: re.Match[bytes], end: int, *, code: bool) -> bool:
    """Whether an unquoted value is the value itself, as in a shell or in YAML, and not a variable of some program."""
    if join[0] == b"=" and name.isupper():
        return not ahead(r"[,)]", join.string, end)
    if name.startswith(b"--"):
        return join[0] == b"=" or not whole(
            r"(?-i:[A-Z_]+)|option|flag|and|or|is|to|in|for|argument", join.string[join.end() : end]
        )
    if values.is_variable(join.string[join.end() : end]):
        return False
    if join[0] == b"=":
        return bool(ahead(r"\n|$" if code else r"[\s;&\"']|$", join.string, end))
    operator = join[0].strip(b" \t*")
    return (operator == b":" or (operator == b"=" and not code)) and bool(
        ahead(r"[ \t]*(?:\n|\\n|$)", join.string, end)
    )


def _is_plain_secret(label: Label, name: bytes, value: bytes, *, literal: bool, quoted: bool) -> bool:
    """A value with nothing odd about it, which only a firm label makes a secret."""
    if value.isdigit():
        return label in ("password", "key") and len(value) >= (3 if holds("cv[vc]", name) else 4)
    if label == "token":
        return (
            literal
            and name.isupper()
            and len(value) >= 8
            and name.endswith(b"_TOKEN")
            and not values.is_variable(value)
        )
    names_itself = quoted and holds(r"^[a-z_ .-]*(?:password|key|token)[a-z_ .-]*$", value)
    return label != "session" and literal and len(value) >= 3 and not values.is_prose(value) and not names_itself


def _is_stated(join: re.Match[bytes], span: tuple[int, int], quoted: re.Match[bytes] | None) -> bool:
    """ "My password is sunshine.", and not "My password is rejected." or "The password is sent by mail."."""
    value = join.string[slice(*span)]
    if values.is_prose(value) or len(value) < 4 or (join[0].strip() == b"to" and not quoted):
        return False
    return bool(quoted or value.isdigit() or ahead(r"[.,]?[ \t]*(?:\n|$)|[.,] | and | but ", join.string, span[1]))


# A space joins too many words to judge each, so there the value must show a quote, a digit or a symbol.
_ODD_VALUE = r"[ \t]+[A-Za-z_.-]*[\d\"'`!@#$%^&*+]"
_CANDIDATES = (
    rf"(?i){_WORD}(?:{_JOINS['pair']}|{_CLOSE}[ \t]*(?:[:=]|%3D)|>[^<\s]|{_JOINS['prose']}|{_JOINS['argument']}|{_ODD_VALUE})"
    r"|(?:password|token|secret|key)[ \t]+[A-Za-z]{16}|-(?:password|passwd|token|secret|key) "
)
IN_TEXT = Rule(_CANDIDATES, partial(_secret, code=False))
IN_CODE = Rule(_CANDIDATES, partial(_secret, code=True))
