import json
import os
import subprocess
from pathlib import Path

import pytest
from starlette.responses import Response

from servers.demo.cache import demo_world
from tests.fakes.command import agent
from tests.fakes.loopback import serve

TICKET_FILE = """Export fails on v4.18.0

Traceback (most recent call last):
  File "/opt/tallywick/app/tallywick/money.py", line 19, in minor_units
    return MINOR_UNITS[currency]
KeyError: 'ISK'
"""


@pytest.fixture
def world():
    return demo_world(Path(os.environ["TRIAGE_CACHE_DIR"]))


async def test_the_demo_s_regression_is_traced_from_its_log_to_its_commit():
    ran = await agent("triage", "#1042", "--demo", "--format", "json")
    report = ran.report
    assert (ran.status, report["status"], report["verdict"]) == (0, "complete", "regression")
    assert report["errors"][0]["frames"][0]["function"] == report["locations"][0]["function"] == "minor_units"
    assert report["sentry_issues"][0]["short_id"] == "BILLING-API-3F"
    assert report["similar_tickets"][0]["id"] == "1039"
    assert report["suspect_commits"][0]["release"] == report["revisions"][0]["name"] == "v4.18.0"
    assert report["owners"] == ["@tallywick/payments"]
    ids = {each["id"] for each in report["evidence"]}
    for finding in ("errors", "sentry_issues", "similar_tickets", "locations", "suspect_commits", "owners", "verdict"):
        assert ids >= set(report["cites"][finding]) != set()
    assert [(line["event"], line["ticket"], len(line["run"])) for line in ran.logs] == [("triaged", "1042", 8)]


async def test_a_batch_keeps_its_order_and_goes_on_past_a_bad_ticket():
    ran = await agent("triage", 1042, 99, "no/such.md", 1017, "--demo", "--format", "json")
    outcomes = [(report["ticket"]["id"], report["status"]) for report in ran.reports]
    assert outcomes == [("1042", "complete"), ("99", "failed"), ("no/such.md", "failed"), ("1017", "complete")]
    assert ran.status == 1
    assert ran.reports[3]["suspect_commits"] == []


async def test_a_query_is_followed_through_its_pages(monkeypatch):
    whole = await agent("triage", "--query", "invoice", "--demo", "--format", "json")
    monkeypatch.setattr("agent.ticket_search.SEARCH_PAGE", 4)
    paged = await agent("triage", "--query", "invoice", "--demo", "--format", "json")
    assert [each["ticket"] for each in paged.reports] == [each["ticket"] for each in whole.reports]
    assert len(paged.reports) > 4


async def test_a_file_and_standard_input_need_no_ticket_source(world, tmp_path):
    (tmp_path / "bug.md").write_text(TICKET_FILE)
    arguments = (tmp_path / "bug.md", "-", "--repo", world.repository, "--format", "json")
    ran = await agent("triage", *arguments, stdin=TICKET_FILE.encode())
    assert ran.status == 0
    for report in ran.reports:
        assert (report["locations"][0]["path"], report["locations"][0]["line"]) == ("tallywick/money.py", 19)
        assert report["revisions"][0]["chosen_by"] == "ticket"
        assert report["sources_off"] == ["zendesk", "sentry"]
    assert len(ran.reports) == 2


async def test_a_configured_source_supplies_a_file_s_similar_tickets():
    ran = await agent("triage", "-", "--demo", "--format", "json", stdin=TICKET_FILE.encode())
    assert ran.report["similar_tickets"][0]["id"] == "1039"


async def test_rev_overrides_sentry():
    ran = await agent("triage", 1042, "--demo", "--rev", "v4.18.1", "--format", "json")
    assert [(each["name"], each["chosen_by"]) for each in ran.report["revisions"]] == [("v4.18.1", "caller")]


async def test_a_failing_source_leaves_a_partial_report_that_says_so(world, waits):
    with serve(Response(status_code=503)) as url:
        env = {"SENTRY_URL": url, "SENTRY_ORG": "acme", "SENTRY_AUTH_TOKEN": "made-up-token"}
        ran = await agent(
            "triage", 1042, "--repo", world.repository, env=env | {"TRIAGE_TICKETS_DB": str(world.tickets_db)}
        )
    assert ran.status == 3
    assert all(said in ran.stdout for said in ("PARTIAL", "503", "5 tries", "tallywick/money.py"))
    assert "made-up-token" not in ran.stdout + ran.stderr


@pytest.mark.parametrize(
    ("ticket", "cause"),
    [("99", "99 is not in"), ("https://other.zendesk.com/agent/tickets/1042", "other.zendesk.com"), ("a.md", "a.md")],
)
async def test_an_unreadable_ticket_is_one_line_and_exit_1(ticket, cause):
    ran = await agent("triage", ticket, "--demo")
    assert (ran.status, ran.stdout) == (1, "")
    assert cause in json.loads(ran.stderr)["message"]


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        ("", {}, "Name a ticket"),
        ("1042", {}, "No ticket source"),
        ("1042", {"ZENDESK_SUBDOMAIN": "acme", "ZENDESK_OAUTH_TOKEN": ""}, "ZENDESK_OAUTH_TOKEN"),
        ("1042 --demo --rev v9", {}, "v9"),
        ("1042 --demo --rev other=v4.18.0", {}, "other"),
        ("1042 --demo --concurrency 0", {}, "--concurrency"),
        ("1042 --demo --model gemini", {}, "anthropic"),
        ("1042 --demo --model anthropic", {}, "ANTHROPIC_API_KEY"),
        ("--demo --query status:opne", {}, "status"),
        ("a.md --demo --post", {}, "--post"),
        ("a.md --rev v1", {}, "--repo"),
        ("- -", {}, "once"),
        ("a.md --repo {tmp}", {}, "repository"),
        ("a.md --repo {tmp}/empty", {}, "commit"),
    ],
)
async def test_wrong_usage_is_one_line_and_exit_2(arguments, env, cause, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "empty"], check=True)
    ran = await agent("triage", *arguments.format(tmp=tmp_path).split(), env=env)
    assert (ran.status, ran.stdout, ran.stderr.count("\n")) == (2, "", 1)
    assert cause in ran.stderr


async def test_the_demo_ignores_real_sources_and_a_key_switches_no_model_on():
    env = {"ZENDESK_SUBDOMAIN": "", "SENTRY_ORG": "", "TRIAGE_MCP_CONFIG": "none.json", "OPENAI_API_KEY": "made-up"}
    ran = await agent("triage", 1042, "--demo", "--format", "json", env=env)
    assert (ran.status, ran.report["usage"]["model"]) == (0, "none")
