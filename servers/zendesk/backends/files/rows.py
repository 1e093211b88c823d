"""Turns one JSON object into a ticket, in any shape in which Zendesk's API takes or gives one."""

import base64
import html
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError

from servers.common.errors import SourceError
from servers.common.text.clean import visible
from servers.common.text.strings import encodable
from servers.zendesk.records import NamedRecord, RawComment, RawTicket, TicketField, TicketRecord, User, page_url

DESCRIPTION_ID = -1  # comments without an id get negative ones, which cannot clash with real ids
SAME_TEXT_SHARE = 0.8
# Where a ticket or a comment may have its text. Zendesk's Ticket Import calls a comment's `value`.
TEXT_KEYS = ("description", "body", "value", "text", "message", "content")
LONGEST_UNREAD = 40  # a longer string under a key that we do not know may be the report

_WORD = re.compile(r"[^\W_]+")
_PEOPLE = ("requester", "submitter", "assignee")
COMMENT_TEXTS = ("body", "plain_body", "html_body")
_NEVER_CLEARED = ("url", "subject", "description", "status", "created_at", "updated_at", "requester_id", "via")

Row = dict[str, Any]


@dataclass(frozen=True)
class ExportedTicket:
    record: TicketRecord  # its attachments may lack ids, until `number_attachments`
    given: frozenset[str]  # the ticket's fields that the row sets, even to null
    lacks_comments: bool  # Zendesk left some out, as it does when a thread is very long


@dataclass(frozen=True)
class TicketRow:
    place: str  # the file and where in it, for messages
    values: Row

    def read(self) -> ExportedTicket:
        """Raises SourceError."""
        with blamed_on(self.place):
            return _exported(dict(self.values))


@contextmanager
def blamed_on(place: str) -> Iterator[None]:
    """Turns what a value of the wrong shape raises into a SourceError that says where the value is."""
    try:
        yield
    except (ValueError, TypeError, AttributeError, LookupError, OverflowError) as error:
        cause = str(error) if isinstance(error, ValueError) else "it is not in the shape of a Zendesk ticket"
        if isinstance(error, ValidationError):  # its own message would quote unredacted input
            first = error.errors()[0]
            cause = f"{'.'.join(map(str, first['loc'])) or 'a value'}: {first['msg']}"
        raise SourceError("invalid", f"{place}: {cause}. Correct it, or export it again.") from None


def _exported(row: Row) -> ExportedTicket:
    users = [_person(each) for key in ("collaborator", "collaborators", "users") for each in row.get(key) or ()]
    users += [person for key in _PEOPLE for person in _flatten_nested(row, key)]
    names = [
        NamedRecord(kind=kind, id=each.id, name=each.name)
        for kind in ("group", "organization")
        for each in _flatten_nested(row, kind)
        if each.id and each.name
    ]
    ticket = _ticket(row)
    given_comments = _given_comments(row)
    whole_comments = [each for each in given_comments if not (isinstance(each, dict) and "error" in each)]
    comments = []
    for position, given in enumerate(whole_comments, 1):
        comment: Row = {"body": given} if isinstance(given, str) else dict(given)
        users += _flatten_nested(comment, "author")
        comments.append(_comment(comment | {"id": comment.get("id") or -position - 1}))
    comments = _thread(ticket, comments, [_with_bytes(each) for each in row.get("attachments") or ()])
    if not comments:
        _refuse_unread_text(row, RawTicket.model_fields)
    record = TicketRecord(ticket, comments, users, url=page_url(ticket.url, ticket.id), names=names)
    given_fields = {key for key in row.keys() & RawTicket.model_fields.keys() if row[key] or key not in _NEVER_CLEARED}
    return ExportedTicket(record, frozenset(given_fields), len(whole_comments) < len(given_comments))


def _ticket(row: Row) -> RawTicket:
    """Moves each value of the row under the name that the API gives it."""
    if isinstance(row.get("tags"), str):
        row["tags"] = row["tags"].replace(",", " ").split()
    if row.get("fields") and not row.get("custom_fields"):
        row["custom_fields"] = row["fields"]
    row["subject"] = row.get("subject") or row.get("raw_subject") or row.get("title")
    row["description"] = row.get("description") or _text(row)
    row.update({key: _keyword(row[key]) for key in ("status", "priority", "type") if isinstance(row.get(key), str)})
    return RawTicket.model_validate({key: value for key, value in row.items() if value != ""})


def _keyword(typed: str) -> str:
    """As the API spells it, where a team's own rows may follow the web interface: `On-hold` is `hold`."""
    return visible(typed).strip().rstrip(".").lower().removeprefix("on-").removeprefix("on ")


def _text(row: Row) -> str:
    return next((row[key] for key in TEXT_KEYS if row.get(key) and isinstance(row[key], str)), "")


def _given_comments(row: Row) -> list[Any]:
    """Creating a ticket takes one `comment`, and importing one takes `comments`."""
    comments = row.get("comments") or []
    if isinstance(comments, dict | str):
        comments = comments.get("comments", [comments]) if isinstance(comments, dict) else [comments]
    own_html = {"html_body": row["html_body"]} if row.get("html_body") else None
    return [*filter(None, (own_html, row.get("comment"), row.get("voice_comment"))), *comments]


def _comment(row: Row) -> RawComment:
    if row.get("transcription_text"):
        row["data"] = row.copy()
    if row.get("attachments"):
        row["attachments"] = [_with_bytes(each) for each in row["attachments"]]
    if not any(map(row.get, COMMENT_TEXTS)):
        row["body"] = _text(row)
        if not row["body"] and not row.get("data"):
            _refuse_unread_text(row, RawComment.model_fields)
    return RawComment.model_validate(row)


def _refuse_unread_text(row: Row, known: Iterable[str]) -> None:
    """Call it for a row with no text, which would otherwise pass for an empty report."""
    for key in sorted(row.keys() - {*known, "raw_subject", "title"}):
        if isinstance(value := row[key], str) and len(value) > LONGEST_UNREAD and " " in value:
            raise ValueError(f"the text under {key[:40]!r} would not be read, as its key is not 'body'")


def _person(given: Any) -> User:
    if isinstance(given, str):
        return User(email=given) if "@" in given else User(name=given)
    return User(id=given) if isinstance(given, int) else User.model_validate(given)


def _flatten_nested(row: Row, key: str) -> list[User]:
    """Sets `KEY_id` from the object under `key`, and returns it. Exports nest objects where the API has ids."""
    if not row.get(key):
        if key in row:
            row.setdefault(f"{key}_id", None)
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
    if ticket.description.strip() and not (comments and repeats(comments[0], ticket.description)):
        comments.insert(0, RawComment.model_validate(opening | {"body": ticket.description}))
    if files:
        loose = RawComment.model_validate(opening | {"attachments": files})
        if comments:
            comments[0].attachments = [*comments[0].attachments, *loose.attachments]
        else:
            comments.append(loose)
    return comments


def repeats(first: RawComment, description: str) -> bool:
    """Whether the first comment repeats the ticket's description."""
    if first.body == description:
        return True
    described = _WORD.findall(description)
    if not first.html_body:
        return " ".join(described) in " ".join(_WORD.findall(f"{first.body} {first.plain_body}"))
    # The description includes text that the HTML hides. Compare loosely, or that text would be added as a comment.
    written = set(_WORD.findall(f"{first.body} {first.plain_body} {html.unescape(first.html_body)}"))
    return sum(word in written for word in described) >= SAME_TEXT_SHARE * len(described)


def number_attachments(record: TicketRecord, above: int = 0) -> None:
    """Gives a new id, higher than `above`, to each attachment that has none or shares one."""
    files = [file for _, file in record.attachments()]
    highest_id = max([above, *(file.id or 0 for file in files)])
    taken = set()
    for file in files:
        if file.id is None or file.id in taken:
            highest_id += 1
            file.id = highest_id
        taken.add(file.id)


def user_ids(record: TicketRecord) -> set[int]:
    return record.ticket.user_ids() | {comment.author_id for comment in record.comments if comment.author_id}


def field_ids(record: TicketRecord) -> set[str]:
    return {each.id for each in record.ticket.custom_fields if each.value}


def with_listed(record: TicketRecord, listed: Iterable[User | TicketField | NamedRecord]) -> TicketRecord:
    """The record with those of the users, field titles and names that it refers to."""
    users, fields, names = list(record.users), dict(record.fields), list(record.names)
    wanted_users, wanted_fields = user_ids(record), field_ids(record)
    for each in listed:
        if isinstance(each, User) and each.id in wanted_users:
            users.append(each)
        elif isinstance(each, TicketField) and each.id in wanted_fields:
            fields[each.id] = each
        elif isinstance(each, NamedRecord):
            names.append(each)
    return replace(record, users=distinct_users(users), fields=fields, names=tuple(names))


def distinct_users(users: Iterable[User]) -> list[User]:
    """A user's earlier name or address is kept, as it must still be redacted. The last entry gives the role."""
    return list({tuple(vars(user).values()): user for user in users}.values())
