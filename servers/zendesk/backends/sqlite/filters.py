"""A search as SQL, with the meanings that Zendesk gives its filters. Every value is a bound parameter."""

import operator
import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from servers.common.errors import SourceError
from servers.zendesk.backends.sqlite.index import sortable_time
from servers.zendesk.query import SearchFilter, TicketQuery
from servers.zendesk.query_filters import SCALES

_COMPARE = {":": operator.eq, "<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge}
_IDS = ("requester", "submitter", "assignee", "organization", "group")
_HOURS = {"minute": 1 / 60, "hour": 1, "day": 24, "week": 24 * 7, "month": 24 * 30, "year": 24 * 365}
_AGO = re.compile(rf"(\d{{1,4}})({'|'.join(_HOURS)})s?")
_MATCHING = "id IN (SELECT rowid FROM words WHERE words MATCH ?)"

Clause = tuple[str, list[object]]


@dataclass(frozen=True)
class SearchSql:
    text: str  # selects id, subject, status, created and updated
    values: list[object]


def as_sql(query: TicketQuery) -> SearchSql:
    ordering = {each.key: each.value.lower() for each in query.filters if each.key in ("order_by", "sort")}
    # Repeats of one filter are joined with OR, as in `status:new status:open`. Everything else is joined with AND.
    groups: dict[object, list[Clause]] = defaultdict(list)
    for index, each in enumerate(query.filters):
        if each.key not in ordering:
            text, values = _clause(each)
            alternative = each.operator == ":" and not each.negated
            test = "IS NOT TRUE" if each.negated else "IS TRUE"
            groups[each.key if alternative else index].append((f"({text}) {test}", values))
    if query.unwanted:
        groups["unwanted"].append((f"NOT {_MATCHING}", [query.unwanted]))
    tables, order = "tickets", "created DESC"
    if query.wanted:
        tables = "(SELECT rowid AS id, bm25(words, 3, 1) AS fit FROM words WHERE words MATCH ?) JOIN tickets USING (id)"
        order = "fit"
    where = " AND ".join(f"({' OR '.join(text for text, _ in group)})" for group in groups.values()) or "TRUE"
    values = [value for group in groups.values() for _, each in group for value in each]
    order = _order(ordering) if ordering else order
    text = f"SELECT id, subject, status, created, updated FROM {tables} WHERE {where} ORDER BY {order}, id DESC"
    return SearchSql(text, [query.wanted, *values] if query.wanted else values)


def _clause(given: SearchFilter) -> Clause:
    key, value = given.key, given.value.lower()
    if key in (*SCALES, *_IDS) and value == "none":
        return f'"{key}" IS NULL', []
    if scale := SCALES.get(key):
        kept = [each for index, each in enumerate(scale) if _COMPARE[given.operator](index, scale.index(value))]
        return f"{key} IN ({', '.join('?' * len(kept))})", [*kept]
    if key in _IDS:
        if not re.fullmatch("[0-9]{1,18}", value):
            raise SourceError("invalid", f"A ticket database knows each {key} by id. Write {key}:ID or {key}:none.")
        return f'"{key}" = ?', [int(value)]
    match key:
        case "created" | "updated":
            return _period(given)
        case "tags" if value == "none":
            return "tags = ''", []
        case "tags":
            tags = value.split() or [""]
            return " AND ".join(["instr(' ' || tags || ' ', ?) > 0"] * len(tags)), [f" {tag} " for tag in tags]
        case "via":
            return "via = ?", ["email" if value == "mail" else value]
        case "has_attachment":
            return "has_attachment = ?", [value == "true"]
    known = ", ".join((*SCALES, "tags", "created", "updated", *_IDS, "via", "has_attachment"))
    raise SourceError("invalid", f"A ticket database cannot filter by {key}. Use words, or: {known}.")


def _period(given: SearchFilter) -> Clause:
    """A date stands for its whole day in UTC, so `created>2026-03-01` starts on 2 March."""
    key, length = given.key, timedelta(seconds=1)
    try:
        if ago := _AGO.fullmatch(given.value.lower()):
            if given.operator == ":":
                raise SourceError("invalid", f"For the last {given.value}, write {key}>{given.value}.")
            start = datetime.now(UTC) - timedelta(hours=int(ago[1]) * _HOURS[ago[2]])
        else:
            start = datetime.fromisoformat(given.value)
            start = start.astimezone(UTC) if start.tzinfo else start.replace(tzinfo=UTC)
            length = length if ":" in given.value else timedelta(days=1)
        first, after = sortable_time(start), sortable_time(start + length)
    except (ValueError, OverflowError):
        raise SourceError("invalid", f"{key} needs a time, such as {key}>2026-03-01 or {key}>4hours.") from None
    if given.operator == ":":
        return f"{key} >= ? AND {key} < ?", [first, after]
    bound = first if given.operator in ("<", ">=") else after
    return f"{key} {'<' if '<' in given.operator else '>='} ?", [bound]


def _order(ordering: dict[str, str]) -> str:
    key = ordering.get("order_by", "created").removesuffix("_at")
    if scale := SCALES.get(key):
        key = f"instr('{' '.join(scale)}', {key})"
    elif key not in ("created", "updated"):
        raise SourceError("invalid", f"order_by takes one of: created, updated, {', '.join(SCALES)}.")
    return f"{key} {'ASC' if ordering.get('sort') == 'asc' else 'DESC'}"
