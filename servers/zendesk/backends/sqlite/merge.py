"""Combines an imported row with the ticket that is stored, so that no order of imports loses anything."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from urllib.parse import urlsplit

from servers.zendesk.backends.files.rows import COMMENT_TEXTS, DESCRIPTION_ID, ExportedTicket, distinct_users, repeats
from servers.zendesk.records import RawComment, TicketRecord

# An older row may supply these if the stored ticket lacks them. Any other empty field may have been cleared since.
_LASTING_FIELDS = ("url", "subject", "description", "created_at", "requester_id", "submitter_id", "via")


def difference_in_origin(stored: TicketRecord, row: TicketRecord) -> str | None:
    """What shows that two records with one id are different tickets, if anything does."""
    ours, theirs = stored.ticket, row.ticket
    both_dated = bool(ours.created_at and theirs.created_at)
    same_time, same_subject = ours.created_at == theirs.created_at, ours.subject == theirs.subject
    if stored.url and row.url:
        is_renamed_account = both_dated and same_time and same_subject and ours.requester_id == theirs.requester_id
        if stored.url == row.url or is_renamed_account:
            return None
        hosts = urlsplit(row.url).netloc, urlsplit(stored.url).netloc
        return f"is from {hosts[0]}, but the database's is from {hosts[1]}" if hosts[0] != hosts[1] else None
    if both_dated and not same_time and not same_subject and ours.subject and theirs.subject:
        return "has another subject and another creation time than the database's"
    return None


def is_older(row: TicketRecord, stored: TicketRecord) -> bool:
    """By `updated_at`, or else by the last comment. A row that has neither counts as new."""
    times = row.ticket.updated_at, stored.ticket.updated_at
    if not all(times):
        times = _last_comment_time(row), _last_comment_time(stored)
    return bool(times[0] and times[1] and times[0] < times[1])


def _last_comment_time(record: TicketRecord) -> datetime | None:
    return max((each.created_at for each in _replies(record) if each.created_at), default=None)


def merged(stored: TicketRecord, exported: ExportedTicket) -> TicketRecord:
    """The newer one's values win, and the other supplies what it lacks. Zendesk never removes a comment."""
    row = exported.record
    row_is_newer = not is_older(row, stored)
    if row_is_newer:
        older, newer, taken = stored, row, set(exported.given)
    else:
        older, newer = row, stored
        taken = {name for name in _LASTING_FIELDS if not getattr(stored.ticket, name)}
    ticket = stored.ticket.model_copy(update={name: getattr(row.ticket, name) for name in taken})
    if "custom_fields" in taken:
        values = (*stored.ticket.custom_fields, *row.ticket.custom_fields)
        ticket.custom_fields = list({each.id: each for each in values}.values())
    return TicketRecord(
        ticket,
        _thread(stored, row, row_is_newer=row_is_newer),
        distinct_users(sorted((*older.users, *newer.users), key=lambda user: bool(user.role))),
        {**older.fields, **newer.fields},
        newer.url or older.url,
    )


def _replies(record: TicketRecord) -> list[RawComment]:
    return [each for each in record.comments if each.id != DESCRIPTION_ID]


def _thread(stored: TicketRecord, row: TicketRecord, *, row_is_newer: bool) -> list[RawComment]:
    thread = dict(_identified(stored.comments))
    file_ids = {file.id for _, file in stored.attachments()}
    unused_id = min((DESCRIPTION_ID, *(each.id or 0 for each in stored.comments))) - 1
    for identity, comment in _identified(row.comments):
        known = thread.get(identity)
        if known and not row_is_newer:
            _add_bytes(known, comment)
            continue
        if identity == DESCRIPTION_ID and not row_is_newer and stored.ticket.description:
            continue  # it may hold what an agent has redacted since
        _keep_file_ids(known, comment, file_ids)
        if known:
            comment = _updated(known, comment)
        elif (comment.id or 0) < DESCRIPTION_ID:
            comment.id, unused_id = unused_id, unused_id - 1
        thread[identity] = comment
    description = thread.pop(DESCRIPTION_ID, None)
    return _with_description(description, _in_order(list(thread.values())))


def _identified(comments: Sequence[RawComment]) -> Iterator[tuple[object, RawComment]]:
    """Each comment under its id. One that came with none goes by its time and author, or else by its text."""
    seen: Counter[object] = Counter()
    for comment in comments:
        identity: object = comment.id
        if (comment.id or 0) < DESCRIPTION_ID:
            text = (comment.body, comment.plain_body, comment.html_body)
            identity = (comment.created_at, comment.author_id) if comment.created_at else text
        seen[identity] += 1
        yield identity if seen[identity] == 1 else (identity, seen[identity]), comment


def _updated(known: RawComment, newer: RawComment) -> RawComment:
    """The forms of the text are replaced together, or an old one would keep what an agent has redacted."""
    taken = newer.model_fields_set - {"id", *COMMENT_TEXTS}
    if any(getattr(newer, name) for name in COMMENT_TEXTS):
        taken.update(COMMENT_TEXTS)
    return known.model_copy(update={name: getattr(newer, name) for name in taken})


def _keep_file_ids(known: RawComment | None, comment: RawComment, stored_ids: set[int | None]) -> None:
    """Stored bytes are found by id, so a file keeps its id and never takes another's."""
    own = known.attachments if known else []
    own_ids = {file.id for file in own}
    by_name = {file.file_name: file.id for file in own}
    for file in comment.attachments:
        if file.id is None or (file.id in stored_ids and file.id not in own_ids):
            file.id = by_name.pop(file.file_name, None)


def _add_bytes(known: RawComment, older: RawComment) -> None:
    """An older export may hold a file that the newer one only names."""
    held = {(file.file_name, file.size): file.data for file in older.attachments}
    for file in known.attachments:
        file.data = held.get((file.file_name, file.size))


def _in_order(comments: list[RawComment]) -> list[RawComment]:
    if all(each.created_at for each in comments):
        return sorted(comments, key=lambda each: each.created_at or 0)
    if all((each.id or 0) > 0 for each in comments):
        return sorted(comments, key=lambda each: each.id or 0)
    return comments


def _with_description(description: RawComment | None, comments: list[RawComment]) -> list[RawComment]:
    """The description stands in for the first comment only while that is missing."""
    if not description:
        return comments
    if not comments or not repeats(comments[0], description.body):
        return [description, *comments]
    names = {file.file_name for file in comments[0].attachments}
    comments[0].attachments += [file for file in description.attachments if file.file_name not in names]
    return comments
