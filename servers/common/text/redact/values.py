"""Tells a secret from other things that can follow a label: a mask, a variable, an expression, a word of prose."""

from servers.common.text.redact.rules import contains, matches_whole, pattern

UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"

_PLACEHOLDER = (
    r"\[[a-z _-]+(?:-\d+)?\].*|\[[a-z]*|<[^<>]*>?|\{.*"
    r"|\$[{(].*|(?-i:\$[A-Z_]+\d?|\$[a-z_][A-Za-z_]*)|\$\d|#\{.*|%[(\w]\w*[%)]s?|%\w"
    r"|\W*|.{0,12}(?:\*{3}|x{5}|\.{3}|•).*|x+|(?:your|my)[_ -][a-z_ -]*(?:key|token|secret|password|here)"
    r"|[a-z_-]*_here"
    r"|\W*(?:redacted|filtered|hidden|masked|removed|omitted|scrubbed|placeholder|todo)\W*"
    r"|null|nil|none|undefined|true|false|yes|no|on|off|n/a|!?[01]|.{0,20}%s.{0,20}"
)
_TYPE = (
    r"str|string|bytes|text|int|bool|boolean|number|any|object|char|optional|unknown|varchar"
    r"|(?-i:[A-Z]\w*(?:Str|String))"
)
_DESCRIPTIVE_WORD = (
    r"(?:[a-z]+-)?[a-z]{2,}(?:ed|ing|ly|ble|less|ive|ful|ory)|(?:in)?(?:correct|valid|secure|sufficient)"
    r"|wrong|right|empty|blank|ok|okay"
    r"|fine|good|bad|weak|strong|long|short|same|different|set|unset|reset|sent|lost|gone|stolen|broken|unknown|known"
    r"|forgotten|new|old|not|too|the|also|still|now|here|there|this|that|it|what|safe|simple|present|absent"
    r"|optional|null"
    r"|necessary|error|failure|mismatch|denied|given|shown|below|above|stale|plaintext|default|public|private"
    r"|unique|see|falsch|richtig|korrekt|ungültig|abgelaufen|gesperrt|leer|weg|faux|bon|correcte?|incorrecte|invalide"
    r"|refusé|expiré|vide|(?:in)?correc?t[oa]|(?:in)?v(?:á|a)lid[oa]|[a-z]{3,}ad[oa]"
)
_NOT_A_SECRET = (
    r"(?:v|[a-z]+/)?\d+(?:\.\d+)+\S*|\d{4}-\d\d-\d\d\S*|0x[0-9a-f]{1,16}|\d+[+-]?[a-z-]+|#\d+|(?-i:[A-Z]+-\d+)"
    r"|(?:sha|md|aes|rsa|utf|base|oauth|argon|pbkdf|hs|rs|es|ed|pkcs|x|u?int|float|tls|ipv|python|log|k|i|e"
    r"|err|error|http)[_-]?\d+[\w-]{0,8}"
)
_PRODUCT = (
    r"(?:windows|win|office|iphone|ipad|ios|macos|android|pixel|galaxy|chrome|firefox|safari|edge|ubuntu)[/_-]?\d[\w.]*"
)
_LOCATION = (
    r"[a-z+]+://.*|arn:.*|(?:~|\.{0,2})(?-i:/[a-z_.]+|/Users)(?:/.*)?|[a-z]:\\.*"
    r"|[\w/.-]+\.(?:pem|key|json|txt|ya?ml|p12|jks|py|js)"
)
_NAME = r"[a-z_]+\d{0,2}"
_DOT = r"(?:\??\.|::|->)"
_EXPRESSION = (
    rf"[&*!@$]*{_NAME}(?:{_DOT}{_NAME})*!?[(\[<{{](?!.*[)\]>}}]\w).*|[&*@:][a-z_]+|[(\[](?!.*[)\]]\w).*"
    # A dotted name could as well be a password, unless it begins or ends as a program's would.
    r"|[&*!@$]*(?:self|this|cls|args|opts|options|conf\w*|cfg|settings|env|os|process|req\w*|params|var|data"
    rf"|\w)(?:{_DOT}{_NAME})+[!?]?"
    rf"|[&*!@$]*(?:{_NAME}{_DOT})+\w*(?:pass|pw|secret|token|key|cred|auth|value|text|str|none|empty)[a-z_]*\d?[!?]?"
)
_VARIABLE = (
    r"(?-i:_*[a-z]+(?:_[a-z]+)+|_*[A-Z]+(?:_[A-Z]+)+|[a-z]+(?:[A-Z][a-z]+)+|_[a-z]+)"
    r"|(?:[a-z]+_)?(?:password|token|key)\d?|pwd?|passwd|(?-i:(?:token|key|secret)[A-Z][a-z]+\d\d?)"
)
_FUNCTION_WORD = (
    r"\b(?:the|is|are|be|not|your|an?|to|of|for|must|or|and|in|with|pass\w*|token|key|secret)\b|[.:?]$|^ | $"
)


def is_placeholder(value: bytes) -> bool:
    """Already masked, or a reference to where the secret really is."""
    return matches_whole(_PLACEHOLDER, value)


def is_placeholder_or_location(value: bytes) -> bool:
    """A location is a URL, a path or a file name: where a secret is kept, not the secret."""
    return is_placeholder(value) or matches_whole(_LOCATION, value)


def is_expression(value: bytes) -> bool:
    return matches_whole(_EXPRESSION, value[:200]) and not is_random(value.split(b"(")[0])


def is_variable(value: bytes) -> bool:
    return matches_whole(f"{_VARIABLE}|{_TYPE}", value)


def is_prose(value: bytes) -> bool:
    return matches_whole(_DESCRIPTIVE_WORD, value) or (
        b" " in value and contains(_FUNCTION_WORD, value) and not contains(r"[a-z]\d", value)
    )


def looks_like_password(value: bytes) -> bool:
    """Like a password that someone chose: letters with digits or symbols, as no word has."""
    if len(value) < 6 or b" " in value or matches_whole(_NOT_A_SECRET, value):
        return False
    return contains(r"[a-z]", value) and contains(r"\d|\w[!@#$%^&*+]|[!#$%^]\w", value)


def is_literal_password(value: bytes) -> bool:
    """Like a password, and not like the name of a variable that holds one, such as `password2`."""
    return looks_like_password(value) and not is_variable(value)


def could_be_password(value: bytes) -> bool:
    """Not plainly something else: a mask, a place, an address, an id, a version, a setting or a piece of code."""
    return not (
        is_placeholder_or_location(value)
        or is_prose(value)
        or is_qualified_name(value)
        or matches_whole(
            rf"{_NOT_A_SECRET}|{_PRODUCT}|[0-9a-f]{{7,}}|[0-9a-f-]{{36}}|[a-z_]+=.+|.*@.*\.[a-z]+|[\w.]+[(\[].*[)\]]",
            value,
        )
    )


def is_chosen_password(value: bytes) -> bool:
    """Small letters and digits with a capital or a symbol, which is what sign-up forms demand."""
    demanded = contains(r"(?-i:[a-z])", value) and contains(r"\d", value) and contains(r"(?-i:[A-Z])|[!@#$%^&*]", value)
    return demanded and 8 <= len(value) <= 128 and looks_like_password(value) and could_be_password(value)


def is_qualified_name(value: bytes) -> bool:
    """Words joined by dots or slashes, as in com.vendor.sync/4505."""
    return contains(r"^(?-i:[a-z]+)[./](?-i:[a-z]+)[./][a-z]{2}", value) and not contains(r"[a-z]\d+[a-z]+\d", value)


def is_surely_password(value: bytes) -> bool:
    """Letters, digits and a symbol together, and no address or escape: nothing but a password looks like it."""
    mixed = contains(r"[a-z]{2}", value) and contains(r"\d", value) and contains(r"\w[!@#$%^&*]", value)
    return (
        mixed
        and 8 <= len(value) <= 64
        and not contains(r"@.*\.|@[0-9a-f]{5,}$|%[0-9a-f]{2}|[a-z][#$]\d+$|\$\d+\.|\..*\$|\$\$|[(<]|^\d+\*", value)
    )


def looks_like_token(value: bytes) -> bool:
    """Like a token: long, unbroken and not made of words alone."""
    if len(value) < 12 or not matches_whole(r"[\w.~+/=%:|!$*-]+", value):
        return False
    return is_random(value) or (
        contains(r"[a-z]", value)
        and contains(r"\d.*\d|^(?=.{32})(?-i:.*[a-z][A-Z]{2}).*\d", value[:200])
        and not matches_whole(_NOT_A_SECRET, value)
    )


def is_random(value: bytes) -> bool:
    """Changes between small letters, capitals and digits far more often than an identifier does."""
    runs = pattern(r"(?-i:[A-Z]?[a-z]+|[A-Z]+|\d+)").findall(value[:200])
    return len(value) >= 16 and len(runs) >= 6 and sum(map(len, runs)) < 3.2 * len(runs)
