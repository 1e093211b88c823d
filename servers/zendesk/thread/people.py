"""The people on a ticket: each author's label in the thread, and the names and contacts to redact."""

from collections import Counter
from collections.abc import Iterator

from servers.common.text.redact import Redactor
from servers.zendesk.records import RawComment, TicketRecord, ViaParty

SYSTEM_ID = -1


def redactor_for(record: TicketRecord) -> Redactor:
    parties = list(_parties(record))
    names = [
        *(name for user in record.users for name in (user.name, user.alias)),
        *(party.name for party in parties),
        *(comment.data.answered_by_name for comment in record.comments if comment.data),
    ]
    contacts = [
        *(contact for user in record.users for contact in (user.email, user.phone)),
        *(contact for party in parties for contact in (party.address, party.phone)),
    ]
    return Redactor(names=dict.fromkeys(filter(None, names)), contacts=dict.fromkeys(filter(None, contacts)))


def _parties(record: TicketRecord) -> Iterator[ViaParty]:
    """The customer's end of each email and call. The other end is the help desk, often named after the product."""
    for via in (record.ticket.via, *(comment.via for comment in record.comments)):
        if via and via.source:
            outgoing = via.source.rel == "outbound" or not (via.source.sender and via.source.sender.model_fields_set)
            if party := via.source.to if outgoing else via.source.sender:
                yield party


class AuthorLabels:
    """Names each author by role and number, so that a reader can follow who said what without knowing who they are."""

    def __init__(self, record: TicketRecord) -> None:
        self._ticket = record.ticket
        self._users = {user.id: user for user in record.users if user.id is not None}
        self._labels: dict[int | None, str] = {}
        self._counts: Counter[str] = Counter()

    def name(self, comment: RawComment) -> str:
        user = self._users.get(comment.author_id) if comment.author_id is not None else None
        sender = comment.via and comment.via.source and comment.via.source.sender
        return user.name if user else sender.name if sender else ""

    def label(self, comment: RawComment) -> str:
        author = comment.author_id
        if author == SYSTEM_ID:
            return "system"
        if author is None:
            return "requester" if comment.public else "agent"
        if author == self._ticket.requester_id:
            return "requester"
        if author not in self._labels:
            role = self._users[author].role if author in self._users else ""
            if role:
                kind = "customer" if role == "end-user" else "agent"
            elif author == self._ticket.assignee_id or not comment.public:
                kind = "agent"
            else:
                kind = "user"
            self._counts[kind] += 1
            self._labels[author] = f"{kind} {self._counts[kind]}"
        return self._labels[author]
