import asyncio

import pytest
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse

from agent.connect.failure import CallFailed
from servers.demo.sentry_data import IssueSpec
from servers.sentry.rest import MOST_PAGES
from servers.sentry.schema import GetIssue, SearchIssues
from tests.fakes.sentry import TOKEN, FakeSentry

pytestmark = pytest.mark.usefixtures("waits")


async def failure_of(connect, env, call):
    async with connect(env) as server:
        with pytest.raises(CallFailed) as failure:
            await server.call(call)
    assert TOKEN not in str(failure.value)
    return failure.value


async def test_paging_follows_cursors_through_short_pages_and_stops_at_the_last(fake, connect):
    fake.page_size = 1
    async with connect(fake.env) as server:
        found = await server.call(SearchIssues(query="KeyError"))
    assert [issue.short_id for issue in found.issues] == ["BILLING-API-3F", "BILLING-API-3G"]
    searches = [request.query_params for request in fake.requests if request.url.path.endswith("/issues/")]
    assert [params.get("cursor") for params in searches] == [None, "0:1:0"]


async def test_a_search_of_many_issues_is_bounded_and_still_finds_the_one(fake, connect):
    for number in range(400):
        fake.add(
            IssueSpec(
                id=number, short_id=f"APP-{number}", error=f"KeyError: 'k{number}'", last_seen="2026-12-09T00:00:00Z"
            )
        )
    async with connect(fake.env) as server:
        found = await server.call(SearchIssues(error="KeyError: 'JPY'"))
    assert [issue.short_id for issue in found.issues] == ["BILLING-API-3F"]
    assert len(fake.requests) <= MOST_PAGES + 10


async def test_429_waits_for_the_reset_and_5xx_is_tried_again(fake, connect, waits, clock):
    fake.failures, fake.reset_in = [429, 502, 503], 60
    async with connect(fake.env) as server:
        assert (await server.call(GetIssue(ref="BILLING-WEB-9"))).users == 9
    assert (len(waits), sum(clock.waits) >= 60) == (2, True)


async def test_event_ids_are_looked_up_one_a_second(fake, connect, clock):
    fake.limit_rates(clock)
    ids = [event["eventID"] for event in fake.events] * 4
    async with connect(fake.env) as server:
        found = await asyncio.gather(*(server.call(SearchIssues(refs=[each])) for each in ids))
    assert all(each.issues[0].own_event for each in found)
    assert (len(fake.quotas["eventids/ID/"].taken), sum(each.refused for each in fake.quotas.values())) == (len(ids), 0)


async def test_a_failed_look_up_leaves_the_match_by_error_and_is_said(fake, connect):
    fake.scopes = {"event:read"}
    async with connect(fake.env) as server:
        found = await server.call(SearchIssues(refs=[fake.events[0]["eventID"]], error="KeyError: 'JPY'"))
        assert ([issue.short_id for issue in found.issues], "org:read" in found.failure) == (["BILLING-API-3F"], True)
        with pytest.raises(CallFailed, match="org:read"):
            await server.status()


async def test_projects_are_searched_one_by_one_where_sentry_demands_it(fake, connect):
    async with connect(fake.env) as server:
        together = await server.call(SearchIssues(query="error", limit=10))
        fake.searches_across_projects = False
        assert await server.call(SearchIssues(query="error", limit=10)) == together
        assert "tallywick" in (await server.status()).detail
    assert len({issue.short_id.rpartition("-")[0] for issue in together.issues}) > 1


async def test_a_search_that_runs_out_of_time_is_not_repeated(connect, monkeypatch):
    monkeypatch.setattr("servers.sentry.rest.SEARCH_SECONDS", 0.01)
    with FakeSentry().running() as fake:
        fake.delay = 60
        failure = await failure_of(connect, fake.env, SearchIssues(query="KeyError"))
    assert ("did not finish a search" in str(failure), len(fake.requests) <= 1) == (True, True)


async def test_the_status_does_not_wait_out_a_limit(fake, connect):
    fake.failures, fake.reset_in = [429], 60
    async with connect(fake.env) as server:
        with pytest.raises(CallFailed, match="Sentry's rate limit"):
            await server.status()


async def test_a_reset_past_the_deadline_fails_at_once(fake, connect, waits):
    fake.failures, fake.reset_in = [429], 900
    failure = await failure_of(connect, fake.env, GetIssue(ref="BILLING-WEB-9"))
    assert (failure.kind, waits, len(fake.requests)) == ("unavailable", [], 1)


@pytest.mark.parametrize(
    ("answers", "kind", "advice"),
    [
        ([500] * 5, "unavailable", "5 tries"),
        ([401], "denied", "SENTRY_AUTH_TOKEN"),
        ([403], "denied", "event:read"),
        ([HTMLResponse("<h1>Sign in</h1>")], "unavailable", "SENTRY_URL"),
        ([JSONResponse(["unexpected"])], "unavailable", "SENTRY_URL"),
    ],
)
async def test_a_failure_is_never_shown_as_nothing_found(fake, connect, answers, kind, advice):
    fake.failures = list(answers)
    failure = await failure_of(connect, fake.env, SearchIssues(refs=["BILLING-WEB-9"]))
    assert (failure.kind, len(fake.requests)) == (kind, len(answers))
    assert advice in str(failure)


async def test_a_wrong_organization_is_not_mistaken_for_an_unknown_id(fake, connect):
    failure = await failure_of(connect, fake.env | {"SENTRY_ORG": "other"}, SearchIssues(refs=["BILLING-WEB-9"]))
    assert "SENTRY_ORG" in str(failure)


async def test_a_redirect_is_not_followed(fake, connect):
    with FakeSentry().running() as other:
        fake.failures = [RedirectResponse(other.url)]
        failure = await failure_of(connect, fake.env, GetIssue(ref="BILLING-WEB-9"))
    assert "SENTRY_URL" in str(failure)
    assert other.requests == []


async def test_no_text_of_an_error_becomes_a_filter(fake, connect):
    async with connect(fake.env) as server:
        found = await server.call(SearchIssues(error='a.Bad: x" assigned:me "y\\ or user.email:a*'))
    assert found.issues == []
    queries = {request.query_params["query"] for request in fake.requests}
    assert queries == {"error.type:*Bad", '"or user.email:a"'}


async def test_independent_requests_overlap(fake, connect):
    fake.delay = 0.2
    async with connect(fake.env) as server:
        found = await server.call(SearchIssues(refs=["58210417", "57090061"]))
    assert (len(found.issues), fake.most_open) == (2, 4)


@pytest.mark.parametrize("ending", ["", "/", "/api/0/"])
async def test_status_reaches_sentry(fake, connect, ending):
    async with connect(fake.env | {"SENTRY_URL": fake.url + ending}) as server:
        assert "tallywick" in (await server.status()).detail
        fake.failures = [401]
        with pytest.raises(CallFailed, match="SENTRY_AUTH_TOKEN"):
            await server.status()
