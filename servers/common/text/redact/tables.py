"""Secrets recognised by the heading of their column: in CSV, Markdown, a database's output or an SQL INSERT."""

from collections.abc import Iterator
from typing import NamedTuple

from servers.common.text.redact import values
from servers.common.text.redact.labelled import PASSWORD, label_of
from servers.common.text.redact.rules import SensitiveSpan, contains, match_at, matches_whole, pattern, rule

_LONGEST_HEADER = 2000
_DIVIDERS = (r"\|", r"\t", r";", r",", r" {2,}")
_HEADING = r"[a-z#\x80-\xff][\w.\x80-\xff-]*(?: [\w\x80-\xff-]+){0,2}(?: \([\w ]+\))?"
_RULE_LINE = r"[\s|+:=-]*"


def _cells(line: bytes, divider: str) -> list[tuple[int, int]]:
    """The span of each cell, without its padding and quotes. A divider in quotes divides nothing."""
    cell = pattern(rf" *+(?:\"((?:[^\"]|\"\")*+)\" ?|'([^']*+)' ?|(.*?))(?:{divider}|(?P<last>\Z))")
    spans, at = [], 0
    while found := cell.match(line, at):
        start, end = max(found.span(group) for group in (1, 2, 3))
        spans.append((start, start + len(line[start:end].rstrip())))
        if found["last"] is not None:
            break
        at = found.end()
    return spans


class SecretColumns(NamedTuple):
    """Which columns of a table hold secrets."""

    divider: str
    width: int
    columns: list[int]

    def secrets_in(self, row: bytes) -> list[SensitiveSpan] | None:
        """None if the line is no row of this table."""
        cells = _cells(row.rstrip(b" "), self.divider)
        if len(cells) <= self.columns[0] or abs(len(cells) - self.width) > self.width // 3:
            return None
        spans = []
        for start, end in (cells[column] for column in self.columns if column < len(cells)):
            value = row[start:end]
            in_a_sentence = self.divider == "," and b" " in value and row[start - 1 : start] == b" "
            if not values.is_placeholder(value) and not values.is_prose(value) and not in_a_sentence:
                spans.append(SensitiveSpan(start, end, "secret", leaked=values.is_chosen_password(value)))
        return spans


def secret_columns(header: bytes) -> SecretColumns | None:
    """None unless the line is a row of headings, one of which names a secret."""
    if len(header) > _LONGEST_HEADER:
        return None
    for divider in (divider for divider in _DIVIDERS if contains(divider, header)):
        headings = [header[start:end].strip(b"*`") for start, end in _cells(header.rstrip(b" "), divider)]
        named = list(filter(None, headings))
        # A list of arguments in code is indented, or ends with a comma.
        is_code = divider == "," and (header.startswith((b" ", b"\t")) or not headings[-1])
        if len(named) > 1 and not is_code and all(matches_whole(_HEADING, heading) for heading in named):
            columns = [index for index, heading in enumerate(headings) if _names_a_secret(heading)]
            return SecretColumns(divider, len(headings), columns) if columns else None
    return None


def _names_a_secret(heading: bytes) -> bool:
    heading = heading.partition(b" (")[0]
    if heading in (b"PASS", b"Pass") or contains(r"\b(?:reset|forgot|change|wrong|invalid)", heading):
        return False
    return label_of(heading) in ("password", "key") or heading.lower() == b"token"


_IN_A_HEADER = r"[\w \t|;,\"'*`#.()\x80-\xff-]*"


@rule(rf"(?im)^{_IN_A_HEADER}(?:{PASSWORD}|pass|pwd?|secret|token|key|cv[vc]|pin){_IN_A_HEADER}$")
def column(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    header = data[start:end]
    if not (table := secret_columns(header)):
        return
    # A table ends at the next header, so no row is read twice.
    for row in pattern(r"[^\n]+|\n(?=\n)").finditer(data, end):
        if row[0] != b"\n" and matches_whole(_RULE_LINE, row[0]):
            continue
        spans = table.secrets_in(row[0])
        if spans is None or row[0] == header or (not spans and secret_columns(row[0])):
            return
        for span in spans:
            yield span._replace(start=row.start() + span.start, end=row.start() + span.end)


@rule(r"(?i)insert into [^\s(]+ ?\(")
def inserted_value(data: bytes, start: int, end: int) -> Iterator[SensitiveSpan]:
    names = match_at(r"\s*([^()]+?)\s*\)\s*values", data, end, _LONGEST_HEADER)
    table = names and secret_columns(names[1].replace(b"\n", b" "))
    if not names or not table:
        return
    at = names.end()
    while row := match_at(r"[\s,]*\(((?:'[^'\n]*'|[^'()\n]|\(\))*+)\)", data, at, _LONGEST_HEADER):
        for span in table.secrets_in(row[1]) or ():
            if row[1][span.start - 1 : span.start] in (b"'", b'"'):  # and not a parameter or a function
                yield span._replace(start=row.start(1) + span.start, end=row.start(1) + span.end)
        at = row.end()


RULES = (column, inserted_value)
