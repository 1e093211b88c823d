import io

import pytest

from agent import ticket_ref
from agent.cli.arguments import parse
from agent.ticket_ref import TicketFile, TicketNumber, parse_tickets
from servers.common.errors import ConfigError, SourceError


@pytest.mark.parametrize(
    ("typed", "host"),
    [
        ("1042", None),
        (" #1042\r", None),
        *((typed, None) for typed in ("ZD-1042", "zd#1042", "Zendesk ticket #1042.", "1042,", "(#1042)", "\ufeff1042")),
        ("<https://acme.zendesk.com/agent/tickets/1042>,", "acme.zendesk.com"),
        ("https://acme.zendesk.com/agent/tickets/1042.", "acme.zendesk.com"),
        ("<https://acme.zendesk.com/agent/tickets/1042|Export, again>", "acme.zendesk.com"),
        ("[#7](https://acme.zendesk.com/agent/tickets/1042)", "acme.zendesk.com"),
        ("https://Acme.zendesk.com/agent/tickets/1042", "acme.zendesk.com"),
        ("acme.zendesk.com/agent/tickets/1042/events?brand_id=7", "acme.zendesk.com"),
        ("https://acme.zendesk.com/api/v2/tickets/1042.json", "acme.zendesk.com"),
        ("https://acme.zendesk.com/agent/#/tickets/1042", "acme.zendesk.com"),
        ("https://help.acme.example/hc/en-us/requests/1042", "help.acme.example"),
        ("https://acme.zendesk.com@other.example/agent/tickets/1042", "other.example"),
    ],
)
def test_a_number_or_url_names_a_ticket_and_its_account(typed, host):
    assert parse_tickets(typed, io.BytesIO()) == [TicketNumber(1042, host)]


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "ticket",
        "10 42",
        "1,042",
        "JIRA-1042",
        "9" * 300,
        "9" * 30,
        "https://acme.zendesk.com/agent/users/7",
        "http://[",
    ],
)
def test_anything_else_is_a_usage_error(typed):
    with pytest.raises(ConfigError, match="Give"):
        parse_tickets(typed, io.BytesIO())


def test_a_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(ticket_ref, "LARGEST_FILE_BYTES", 4)
    assert TicketFile("-", io.BytesIO(b"1234")).read() == b"1234"
    with pytest.raises(SourceError, match="is over"):
        TicketFile("-", io.BytesIO(b"12345")).read()


def test_a_pasted_list_names_each_ticket():
    typed = "1042,#1043; https://acme.zendesk.com/agent/tickets/7\r\nZD-8,"
    assert [ref.id for ref in parse_tickets(typed, io.BytesIO())] == [1042, 1043, 7, 8]


@pytest.mark.parametrize(("typed", "name"), [("ZD-1042", "ZD-1042"), ("a,b.md", "a,b.md"), ('"a.md" ', "a.md")])
def test_a_file_is_found_by_its_name(tmp_path, monkeypatch, typed, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).touch()
    assert parse_tickets(typed, io.BytesIO()) == [TicketFile(name)]


@pytest.mark.parametrize("typed", ["app=4.18.0 ", " app = 4.18.0\r", "app=`4.18.0`,", "app=4.18.0.\u200b"])
def test_a_pasted_revision_loses_what_came_with_it(typed):
    assert parse(["triage", "1", "--rev", typed], io.BytesIO()).rev == ["app=4.18.0"]
