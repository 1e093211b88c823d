"""Reads tickets from JSON: a Zendesk account export, saved API replies, or rows that a team wrote itself."""

import base64
import html
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from servers.common.errors import SourceError
from servers.common.text.strings import encodable
from servers.zendesk.records import RawComment, RawTicket, TicketField, TicketRecord, User, page_url

DESCRIPTION_ID = -1  # comments without an id get negative ones, which cannot clash with real ids
SAME_TEXT_SHARE = 0.8

_SPACE = re.compile(r"\s*")
_WORD = re.compile(r"[^\W_]+")
_PEOPLE = ("requester", "submitter", "assignee")

Row = dict[str, Any]


def decoded(name: str, content: bytes) -> str:
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise SourceError("invalid", f"{name} is not UTF-8 text (line {line}). Save it as UTF-8.") from None


@dataclass
class TicketExport:
    """A file's tickets, with the users and field titles that it lists beside them."""

    name: str
    rows: list[tuple[str, Any]] = field(default_factory=list)  # each with where it is, for messages
    users: dict[int, User] = field(default_factory=dict)
    fields: dict[str, TicketField] = field(default_factory=dict)

    def records(self) -> Iterator[TicketRecord]:
        """A record has no comments at all only where its row has neither comments nor a description."""
        for place, row in self.rows:
            try:
                yield _record(row, self.users, self.fields)
            except (ValueError, TypeError, AttributeError, OverflowError) as error:
                raise _invalid_row(self.name, place, error) from None


def read_export(name: str, content: bytes) -> TicketExport:
    export = TicketExport(name)
    for line, value in _values(name, decoded(name, content)):
        if isinstance(value, list):
            for number, item in enumerate(value, 1):
                _add_value(export, f"item {number}", item)
        else:
            _add_value(export, f"line {line}", value)
    return export


def _values(name: str, text: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value with its line, whether the file is one value, one a line, or several pasted together."""
    decoder = json.JSONDecoder()
    line, counted, end = 1, 0, 0
    while (space := _SPACE.match(text, end)) and (start := space.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, column {error.colno}: {error.msg}"
            raise SourceError("invalid", f"{name} is not valid JSON ({where}). Export it again as JSON.") from None
        except (RecursionError, ValueError):
            raise SourceError("invalid", f"{name}, line {line}: this JSON is no ticket. Export it again.") from None
        yield line, value


def _add_value(export: TicketExport, place: str, value: Any) -> None:
    if not isinstance(value, dict):
        raise SourceError("invalid", f"{export.name}, {place}: a ticket must be a JSON object. Export it again.")
    try:
        users = map(User.model_validate, value.get("users") or ())
        export.users.update((user.id, user) for user in users if user.id is not None)
        export.fields.update(
            (each.id, each) for each in map(TicketField.model_validate, value.get("ticket_fields") or ())
        )
        if "tickets" in value or "results" in value:
            for number, row in enumerate(value.get("tickets") or value.get("results") or (), 1):
                if row.get("result_type", "ticket") == "ticket":
                    export.rows.append((f"{place}, ticket {number}", row))
        elif "ticket" in value:
            export.rows.append((place, {"comments": value.get("comments"), **value["ticket"]}))
        elif "id" in value or "subject" in value or not value.keys() & {"comments", "users", "ticket_fields"}:
            export.rows.append((place, value))
        elif "comments" in value:  # the reply that follows a ticket's own, saved to the same file
            if not export.rows:
                export.rows.append((place, {}))
            row = export.rows[-1][1]
            row["comments"] = [*(row.get("comments") or ()), *value["comments"]]
    except (ValueError, TypeError, AttributeError) as error:
        raise _invalid_row(export.name, place, error) from None


def _invalid_row(name: str, place: str, error: Exception) -> SourceError:
    cause = str(error) if isinstance(error, ValueError) else "it is not in the shape of a Zendesk ticket"
    if isinstance(error, ValidationError):  # its own message would quote unredacted input
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc'])) or 'a value'}: {first['msg']}"
    return SourceError("invalid", f"{name}, {place}: {cause}. Correct it, or export it again.")


def _record(row: Row, listed: Mapping[int, User], fields: Mapping[str, TicketField]) -> TicketRecord:
    row = dict(row)
    users = [_person(each) for each in (*(row.get("collaborator") or ()), *(row.get("collaborators") or ()))]
    users += [_person(each) for each in row.get("users") or ()]
    for key in _PEOPLE:
        users += _flatten_nested(row, key)
    for key in ("organization", "group"):
        _flatten_nested(row, key)
    if isinstance(row.get("tags"), str):
        row["tags"] = row["tags"].replace(",", " ").split()
    row["custom_fields"] = row.get("custom_fields") or row.get("fields")
    row.update({key: row[key].lower() for key in ("status", "priority", "type") if isinstance(row.get(key), str)})
    ticket = RawTicket.model_validate({key: value for key, value in row.items() if value != ""})
    comments = []
    for position, given in enumerate(row.get("comments") or (), 1):
        comment: Row = {"body": given} if isinstance(given, str) else dict(given)
        users += _flatten_nested(comment, "author")
        comment["attachments"] = [_with_bytes(each) for each in comment.get("attachments") or ()]
        comments.append(RawComment.model_validate(comment | {"id": comment.get("id") or -position - 1}))
    comments = _thread(ticket, comments, [_with_bytes(each) for each in row.get("attachments") or ()])
    ids = ticket.user_ids() | {comment.author_id for comment in comments if comment.author_id}
    users += [listed[each] for each in sorted(ids) if each in listed]
    named = {each.id: fields[each.id] for each in ticket.custom_fields if each.id in fields and each.value}
    record = TicketRecord(ticket, comments, users, named, page_url(ticket.url, ticket.id))
    _number_attachments(record)
    return record


def _person(given: Any) -> User:
    if isinstance(given, str):
        return User(email=given) if "@" in given else User(name=given)
    return User(id=given) if isinstance(given, int) else User.model_validate(given)


def _flatten_nested(row: Row, key: str) -> list[User]:
    """Sets `KEY_id` from the object under `key`, and returns it. Exports nest objects where the API has ids."""
    if not row.get(key):
        return []
    person = _person(row[key])
    row[f"{key}_id"] = row.get(f"{key}_id") or person.id
    return [person if person.id else person.model_copy(update={"id": User(id=row[f"{key}_id"]).id})]


def _with_bytes(attachment: Row) -> Row:
    data = None
    if attachment.get("content_base64") is not None:
        try:
            data = base64.b64decode("".join(attachment["content_base64"].split()), validate=True)
        except ValueError:
            raise ValueError("an attachment's content_base64 is not base64") from None
    elif attachment.get("content") is not None:
        data = encodable(attachment["content"]).encode()
    return attachment | {"data": data} | ({} if data is None else {"size": len(data)})


def _thread(ticket: RawTicket, comments: list[RawComment], files: list[Row]) -> list[RawComment]:
    """In order of time, which ids need not follow, and starting with the description."""
    if all(comment.created_at for comment in comments):
        comments.sort(key=lambda comment: comment.created_at or 0)
    opening = {"id": DESCRIPTION_ID, "author_id": ticket.requester_id, "created_at": ticket.created_at}
    if ticket.description.strip() and not (comments and _is_description(comments[0], ticket)):
        comments.insert(0, RawComment.model_validate(opening | {"body": ticket.description}))
    if files:
        loose = RawComment.model_validate(opening | {"attachments": files})
        if comments:
            comments[0].attachments = [*comments[0].attachments, *loose.attachments]
        else:
            comments.append(loose)
    return comments


def _is_description(first: RawComment, ticket: RawTicket) -> bool:
    """Whether the first comment repeats the ticket's description."""
    described = _WORD.findall(ticket.description)
    if not first.html_body:
        return " ".join(described) in " ".join(_WORD.findall(f"{first.body} {first.plain_body}"))
    # The description includes text that the HTML hides. Compare loosely, or that text would be added as a comment.
    written = set(_WORD.findall(f"{first.body} {first.plain_body} {html.unescape(first.html_body)}"))
    return sum(word in written for word in described) >= SAME_TEXT_SHARE * len(described)


def _number_attachments(record: TicketRecord) -> None:
    """Gives a new id to each attachment that has none, or shares one."""
    files = [file for _, file in record.attachments()]
    highest_id = max((file.id or 0 for file in files), default=0)
    taken = set()
    for file in files:
        if file.id is None or file.id in taken:
            highest_id += 1
            file.id = highest_id
        taken.add(file.id)
