"""What a watcher asks of one ticket: whether it matches a search, and when its customer last wrote."""

import sqlite3
from contextlib import closing
from dataclasses import replace

from servers.common.errors import SourceError
from servers.common.ticket_fields import is_group
from servers.zendesk.backends.sqlite import index
from servers.zendesk.backends.sqlite.filters import as_sql
from servers.zendesk.query import SearchFilter, TicketQuery
from servers.zendesk.records import TicketRecord
from servers.zendesk.schema import TicketActivity, is_staff
from servers.zendesk.thread.people import AuthorLabels
from servers.zendesk.thread.reading import CleanedTicket

_NO_SUCH_ID = "0"


def activity_of(reading: CleanedTicket, search: TicketQuery) -> TicketActivity:
    record = reading.record
    authors = AuthorLabels(record)
    by_customers = [each for each in record.comments if not is_staff(authors.label(each))]
    activity = TicketActivity(matches=_matches(reading, search), updated_at=record.ticket.updated_at)
    if by_customers:
        activity.customer_comment_id = by_customers[-1].id or 0
        activity.customer_wrote_at = by_customers[-1].created_at
    return activity


def _matches(reading: CleanedTicket, search: TicketQuery) -> bool | None:
    """Runs the search on a database of this one ticket."""
    try:
        sql = as_sql(replace(search, filters=[_by_id(each, reading.record) for each in search.filters]))
    except SourceError:  # a filter that only Zendesk has
        return None
    with closing(sqlite3.connect(":memory:")) as db:
        index.create_empty(db)
        index.store(db, [index.rows_of_cleaned(reading)])
        return db.execute(sql.text, sql.values).fetchone() is not None


def _by_id(given: SearchFilter, record: TicketRecord) -> SearchFilter:
    """A database knows groups and organisations by id, and a search may name them."""
    if given.key not in ("group", "organization") or given.value.isdecimal() or given.value.lower() == "none":
        return given
    own_id = record.ticket.group_id if given.key == "group" else record.ticket.organization_id
    if own_id is None:
        return replace(given, value=_NO_SUCH_ID)
    if name := record.name_of(given.key, own_id):
        return replace(given, value=str(own_id) if is_group(given.value, own_id, name) else _NO_SUCH_ID)
    return given
