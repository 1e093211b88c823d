"""Tickets in order of arrival. An export may have any numbers, so the order is by time."""

import json
import sqlite3
from datetime import datetime

from servers.zendesk.arrivals import arrival
from servers.zendesk.schema import ARRIVALS_A_PAGE, ArrivalsPage
from servers.zendesk.similar import ComparedTicket


def arrivals_page(db: sqlite3.Connection, ticket_id: int, shift: int) -> ArrivalsPage:
    [earlier] = db.execute(
        "SELECT count(*) FROM tickets WHERE (created, id) < (SELECT created, id FROM tickets WHERE id = ?)",
        (ticket_id,),
    ).fetchone()
    number = earlier // ARRIVALS_A_PAGE + shift
    if number < 0:
        return ArrivalsPage(number=number)
    # Returned as one JSON row, because sqlite3 releases and retakes the GIL for each row.
    [rows] = db.execute(
        "SELECT json_group_array(json_array(created, id, subject, text, organization, requester)) FROM"
        " (SELECT id FROM tickets WHERE created IS NOT NULL ORDER BY created, id LIMIT ? OFFSET ?)"
        " JOIN tickets USING (id) JOIN gists USING (id)",
        (ARRIVALS_A_PAGE, number * ARRIVALS_A_PAGE),
    ).fetchone()
    tickets = [
        arrival(ComparedTicket(each, subject, text, datetime.fromisoformat(created)), organization, requester)
        for created, each, subject, text, organization, requester in sorted(json.loads(rows))
    ]
    return ArrivalsPage(number=number, tickets=tickets, room=ARRIVALS_A_PAGE - len(tickets))
