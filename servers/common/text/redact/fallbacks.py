"""The literal that code falls back on when a secret's setting is missing: `process.env.DB_PASSWORD || "..."`."""

from collections.abc import Iterator

from servers.common.text.redact import values
from servers.common.text.redact.labelled import label_of
from servers.common.text.redact.rules import SensitiveSpan, contains, match_at, pattern, rule

_OTHERWISE = (
    r"\|\|=?|\?\?=?|\?:|\? [\w.]+ :|\b(?:or|else)\s|unwrap_or(?:_else)?\((?:\|_?\| ?)?|(?:orElse|getOrElse)\("
    r"|\) \{|default(?:_?value)?\s*[=(: ]"
)
_LOOK_UP = r"(?:env\w*|get\w*|fetch|config|setdefault)\(\s*[\"':][\w.:-]+[\"']?,"
_LITERAL = r"[bru]?(?P<quote>[\"'`])(?P<value>(?:\\.|[^\\\n])+?)(?P=quote)"
# The statement so far. It goes on from the line before after an opening bracket, a comma or an operator.
_STATEMENT = r"(?:[^\n;]*+(?<=[(,=|?])\n){0,2}[^\n;]*+(?:\n\s*+)?\Z"
_NAME = r"[a-z_][\w.-]*"


def _names_a_secret(name: bytes) -> bool:
    label = label_of(name.rpartition(b".")[2] if name.isupper() else name)
    return label in ("password", "key") or (label == "token" and contains(r"(?-i:TOKEN|[A-Z]_KEY)$", name))


def _fallback(value: bytes, start: int) -> Iterator[SensitiveSpan]:
    is_harmless = values.is_placeholder_or_location(value) or (b" " in value and values.is_prose(value))
    if len(value) >= 3 and not is_harmless:
        yield SensitiveSpan(start, start + len(value), "secret", leaked=values.is_chosen_password(value))


@rule(rf"(?i)(?:{_OTHERWISE}|{_LOOK_UP})\s*[bru]?[\"'`]")
def in_an_expression(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    before = data[max(0, start - 200) : end - 1].rstrip(b"bru")
    if not contains(r"pass|pw|secret|token|key", before) or not (literal := match_at(_LITERAL, data, end - 1, 2000)):
        return
    statement = pattern(rf"(?:\A|(?<=[\n;])){_STATEMENT}").search(before)
    if not statement or contains(r"==|!=|^\s*(?:#|//|\*)", statement[0]):
        return
    # What is assigned to, and what is looked up. Another name in the statement is only another argument.
    assigned = pattern(rf"({_NAME})[\"']?(?:: ?[\w\[\]| ]+?)? ?(?::?=|:) [^,]*+(?:,[^,=:]*+(?:default=)?)?\Z").search(
        statement[0]
    )
    looked_up = pattern(rf"({_NAME})[\"'\])\s]*+[.|,]?\s*+(?:{_OTHERWISE}|\{{|(?<=[,\s]))\s*\Z").search(statement[0])
    if any(name and _names_a_secret(name[1]) for name in (assigned, looked_up)):
        yield from _fallback(literal["value"], literal.start("value"))


@rule(r"\$\{[\w.-]+(?::[-=]?|=)[^\s{}?+$][^\n{}]*\}")
def in_a_substitution(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    """${DB_PASSWORD:-...} in a shell or Compose, and ${db.password:...} in Spring."""
    found = match_at(r"\$\{([\w.-]+)(?::[-=]?|=)[\"']?(.+?)[\"']?\}", data, start, 2000)
    if found and _names_a_secret(found[1]) and not contains(r"^\d\d?:\d+$", found[2]):  # a substring
        yield from _fallback(found[2], found.start(2))


RULES = (in_an_expression, in_a_substitution)
