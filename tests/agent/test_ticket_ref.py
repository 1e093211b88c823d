import io

import pytest

from agent import ticket_ref
from agent.ticket_ref import TicketFile, TicketNumber, parse_ticket
from servers.common.errors import ConfigError, SourceError


@pytest.mark.parametrize(
    ("typed", "host"),
    [
        ("1042", None),
        (" #1042\r", None),
        ("https://Acme.zendesk.com/agent/tickets/1042", "acme.zendesk.com"),
        ("acme.zendesk.com/agent/tickets/1042/events?brand_id=7", "acme.zendesk.com"),
        ("https://acme.zendesk.com/api/v2/tickets/1042.json", "acme.zendesk.com"),
        ("https://acme.zendesk.com/agent/#/tickets/1042", "acme.zendesk.com"),
        ("https://help.acme.example/hc/en-us/requests/1042", "help.acme.example"),
        ("https://acme.zendesk.com@other.example/agent/tickets/1042", "other.example"),
    ],
)
def test_a_number_or_url_names_a_ticket_and_its_account(typed, host):
    assert parse_ticket(typed, io.BytesIO()) == TicketNumber(1042, host)


@pytest.mark.parametrize(
    "typed", ["", "ticket", "10 42", "9" * 30, "https://acme.zendesk.com/agent/users/7", "http://["]
)
def test_anything_else_is_a_usage_error(typed):
    with pytest.raises(ConfigError, match="Give"):
        parse_ticket(typed, io.BytesIO())


def test_a_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(ticket_ref, "LARGEST_FILE_BYTES", 4)
    assert TicketFile("-", io.BytesIO(b"1234")).read() == b"1234"
    with pytest.raises(SourceError, match="is over"):
        TicketFile("-", io.BytesIO(b"12345")).read()
