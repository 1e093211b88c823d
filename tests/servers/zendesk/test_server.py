import pytest

from agent.connect.connection import in_process
from servers.common.errors import ConfigError
from servers.common.settings import Settings
from servers.hosting.protocol import mcp_server
from servers.zendesk.backends.rest.account import ZendeskAccount
from servers.zendesk.schema import AddInternalNote, GetTicket
from servers.zendesk.server import service

ACME = {"ZENDESK_SUBDOMAIN": "acme"}
TOKEN = {"ZENDESK_OAUTH_TOKEN": "made-up"}


def test_no_source_is_no_service():
    assert service(Settings(env={})) is None


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        (ACME, "no credentials"),
        (TOKEN, "ZENDESK_SUBDOMAIN is not set"),
        (TOKEN | {"ZENDESK_SUBDOMAIN": "a b"}, "not a subdomain"),
        (TOKEN | {"ZENDESK_URL": ""}, "ZENDESK_URL is empty"),
        (TOKEN | {"ZENDESK_URL": "http://acme.example"}, "unencrypted"),
        (TOKEN | {"ZENDESK_URL": "https://me:made-up@acme.example"}, "not a plain"),
        (ACME | {"ZENDESK_OAUTH_TOKEN": ""}, "ZENDESK_OAUTH_TOKEN is empty"),
        (ACME | {"ZENDESK_OAUTH_TOKEN": "made-up\nx"}, "stray character"),
        (ACME | {"ZENDESK_CLIENT_ID": "a"}, "ZENDESK_CLIENT_SECRET is not set"),
        (ACME | {"ZENDESK_API_TOKEN": "made-up"}, "ZENDESK_EMAIL is not set"),
        (ACME | {"TRIAGE_TICKETS_DB": "a.db"}, "Unset one"),
        ({"TRIAGE_TICKETS_DB": ""}, "is empty"),
        ({"TRIAGE_TICKETS_DB": "missing.db"}, "no file missing.db"),
    ],
)
def test_half_a_configuration_is_refused(env, cause):
    with pytest.raises(ConfigError, match=cause) as raised:
        service(Settings(env=env))
    assert "made-up" not in str(raised.value)


@pytest.mark.parametrize(
    "env",
    [
        ACME | {"ZENDESK_URL": "", "ZENDESK_CLIENT_ID": ""},
        {"ZENDESK_SUBDOMAIN": "Acme.zendesk.com"},
        {"ZENDESK_URL": "https://acme.zendesk.com/api/v2/"},
        {"ZENDESK_URL": "acme.zendesk.com"},
    ],
)
def test_the_account_as_people_type_it(env):
    assert ZendeskAccount.of(Settings(env=env | TOKEN)).origin == "https://acme.zendesk.com"


async def test_by_default_nothing_can_write(zendesk):
    zendesk.add_ticket(1, "Export fails", "It spins")
    reading = service(Settings(env=zendesk.env))
    async with in_process("zendesk", mcp_server(reading)) as server:
        assert (await server.call(GetTicket(ticket_id=1))).url == f"{zendesk.url}/agent/tickets/1"
    assert AddInternalNote not in reading.tools
    assert zendesk.seen("/oauth")[0].body["scope"] == "read"
