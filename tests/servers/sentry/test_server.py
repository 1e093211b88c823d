import json

import pytest

from servers.common.errors import ConfigError
from servers.common.settings import Settings
from servers.demo.sentry_data import IssueSpec, api_records
from servers.sentry.schema import GetIssue
from servers.sentry.server import service

ACCOUNT = {"SENTRY_URL": "https://sentry.example", "SENTRY_ORG": "acme", "SENTRY_AUTH_TOKEN": "made-up"}


def test_sentry_is_off_unless_configured():
    assert service(Settings(env={"SENTRY_DSN": "https://key@sentry.example/1"})) is None


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({"SENTRY_ORG": "acme", "SENTRY_AUTH_TOKEN": "made-up"}, "SENTRY_URL is not set"),
        (ACCOUNT | {"SENTRY_AUTH_TOKEN": ""}, "SENTRY_AUTH_TOKEN is empty"),
        (ACCOUNT | {"SENTRY_AUTH_TOKEN": "Bearer made-up"}, "SENTRY_AUTH_TOKEN holds a space"),
        (ACCOUNT | {"SENTRY_URL": "sentry.example"}, "SENTRY_URL is not a plain"),
        (ACCOUNT | {"SENTRY_URL": "https://made-up@sentry.example/1"}, "SENTRY_URL is not a plain"),
        (ACCOUNT | {"SENTRY_URL": "https://sentry.example:99999"}, "SENTRY_URL is not a plain"),
        (ACCOUNT | {"SENTRY_ORG": "Acme Inc"}, "SENTRY_ORG is not a slug"),
        (ACCOUNT | {"TRIAGE_SENTRY_STUB": "."}, "configured twice"),
        ({"TRIAGE_SENTRY_STUB": "no-such-folder"}, "is no folder"),
    ],
)
def test_wrong_configuration_names_its_cause_and_no_credential(env, cause):
    with pytest.raises(ConfigError, match=cause) as error:
        service(Settings(env=env))
    assert "made-up" not in str(error.value)


@pytest.mark.parametrize("content", ["{", "[1]", '{"shortId": "A-1"}', '{"eventID": "a", "entries": 3}'])
def test_a_damaged_stub_file_is_named(tmp_path, content):
    (tmp_path / "saved.json").write_text(content)
    with pytest.raises(ConfigError, match=r"saved\.json"):
        service(Settings(env={"TRIAGE_SENTRY_STUB": str(tmp_path)}))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_stub_is_any_folder_of_saved_answers(tmp_path, connect, encoding):
    issue, event = api_records(IssueSpec(id=1, short_id="A-1", error="KeyError: 'größe'", first_release="1.0"))
    files = {
        "a-issue.json": issue,
        "z-search.json": [issue | {"firstRelease": None}],
        "events/lookup.json": {"groupId": "1", "event": event},
        "releases.json": [{"version": "1.0"}],
    }
    (tmp_path / "events").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(json.dumps(content, ensure_ascii=False), encoding=encoding)
    async with connect({"TRIAGE_SENTRY_STUB": str(tmp_path)}) as server:
        got = await server.call(GetIssue(ref="A-1"))
    assert (got.first_release, got.error.message) == ("1.0", "'größe'")
