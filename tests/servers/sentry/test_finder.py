import pytest

from agent.connect.failure import CallFailed
from servers.common.text.schema import Frame, ParsedError
from servers.common.text.traces import parse_errors
from servers.demo.sentry_data import ISSUES_URL, IssueSpec
from servers.demo.spec import recorded_trace
from servers.sentry.redacted import MOST_FRAMES
from servers.sentry.schema import GetIssue, SearchIssues

EVENT = "9b1de4c07a5f4e0c8d3b62f1a7c45e90"


def like(trace, link=0, **more):
    error = parse_errors(recorded_trace(trace))[0].chain()[link]
    return SearchIssues(error=error.headline, frames=error.frames, **more)


def issue(number, message, function="f", **more):
    error = ParsedError(type="LookupError", message=message, frames=[Frame(file="a.py", line=1, function=function)])
    return IssueSpec(id=number, short_id=f"APP-{number}", **{"error": error} | more)


async def found(server, call):
    return [each.short_id for each in (await server.call(call)).issues]


async def test_an_event_id_gives_the_whole_issue_with_the_customers_event(sentry):
    async with sentry() as server:
        [match] = (await server.call(SearchIssues(refs=["OPS-412", "BILLING-API-3F", EVENT]))).issues
    assert (match.id, match.title, match.status) == ("58210417", "KeyError: 'JPY'", "unresolved")
    assert (match.events, match.users, match.own_event) == (214, 37, True)
    assert match.first_release == match.release == "tallywick@4.18.0"
    assert match.first_seen < match.last_seen
    assert match.matched_by == "the ticket gives its event id"
    assert match.error == parse_errors(recorded_trace("export-jpy"))[0]


@pytest.mark.parametrize(
    "ref", ["58210417", "billing-api-3f", f"{ISSUES_URL}/58210417/?project=1", f"{ISSUES_URL}/BILLING-API-3F"]
)
async def test_get_issue_by_any_name(sentry, ref):
    async with sentry() as server:
        got = await server.call(GetIssue(ref=ref))
    assert (got.short_id, got.own_event, got.error.type) == ("BILLING-API-3F", False, "KeyError")


async def test_what_is_not_ours_is_no_match(sentry):
    others = [
        "OPS-412",
        "0" * 32,
        "https://other.sentry.io/issues/58210417/",
        "https://sentry.tallywick.example/organizations/other/issues/58210417/",
        "https://sentry.other.example/organizations/tallywick/issues/58210417/",
        "../projects",
    ]
    async with sentry() as server:
        assert await found(server, SearchIssues(refs=others, query="KeyError")) == []
        assert await found(server, like("export-krw", refs=others)) == ["BILLING-API-3F"]
        for ref, kind in (("OPS-412", "not_found"), ("../projects", "invalid")):
            with pytest.raises(CallFailed) as failure:
                await server.call(GetIssue(ref=ref))
            assert failure.value.kind == kind


async def test_a_jira_key_that_is_also_a_short_id_yields_to_the_trace(sentry):
    async with sentry(issue(412, "no such plan")) as server:
        assert await found(server, like("export-jpy", refs=["APP-412"])) == ["BILLING-API-3F"]
        assert await found(server, SearchIssues(refs=["APP-412"])) == ["APP-412"]


async def test_a_trace_matches_its_own_issue_and_no_other(sentry):
    expected = {
        "export-jpy": ["BILLING-API-3F"],
        "export-krw": ["BILLING-API-3F"],
        "webhook-plan": ["BILLING-API-3G"],
        "import": ["BILLING-API-2A"],
        "dashboard": ["BILLING-WEB-9"],
        "renewal": [],  # a ValueError, as BILLING-API-2K is
        "postcode": [],
        "meter": [],
    }
    async with sentry() as server:
        assert {trace: await found(server, like(trace)) for trace in expected} == expected
        assert await found(server, like("import", link=-1)) == ["BILLING-API-2A"]


async def test_an_issue_that_is_already_fixed_is_found(sentry):
    async with sentry() as server:
        [match] = (await server.call(like("proration"))).issues
    assert (match.status, match.resolved_in, match.first_release) == (
        "resolved",
        "tallywick@4.17.0",
        "tallywick@4.15.0",
    )
    assert match.matched_by == "same exception and message in unused_fraction"


@pytest.mark.parametrize(
    ("error", "around", "expected"),
    [
        ("KeyError: 'JPY'", None, ["BILLING-API-3F"]),
        ("the customer file could not be read", None, ["BILLING-API-2A"]),
        ("KeyError: 'EUR'", None, []),
        ("KeyError", None, []),
        ("ZeroDivisionError: division by zero", "2026-11-09T12:00:00Z", []),
        ("ZeroDivisionError: division by zero", "2026-06-19T18:00:00", ["BILLING-API-2D"]),
    ],
)
async def test_with_no_frames_the_message_must_be_telling(sentry, error, around, expected):
    async with sentry() as server:
        assert await found(server, SearchIssues(error=error, around=around)) == expected


async def test_one_message_from_two_places_is_settled_by_time_or_not_at_all(sentry):
    spring = {"first_seen": "2026-03-01T00:00:00Z", "last_seen": "2026-03-09T00:00:00Z"}
    async with sentry(
        issue(1, "no plan 7 exists", "renew", **spring), issue(2, "no plan 8 exists", "cancel")
    ) as server:
        unsure = await server.call(SearchIssues(error="LookupError: no plan 9 exists"))
        assert await found(server, SearchIssues(error="LookupError: no plan 9 exists", around="2026-03-05")) == [
            "APP-1"
        ]
    assert unsure.issues == []
    assert "APP-1" in unsure.more and "APP-2" in unsure.more


async def test_words_find_issues_without_claiming_a_match(sentry):
    async with sentry() as server:
        cut = await server.call(SearchIssues(query="keyerror", limit=1))
        assert await found(server, SearchIssues(query="datetimes compare")) == ["BILLING-API-27"]
        assert await found(server, SearchIssues(query="is:resolved")) == ["BILLING-API-2D"]
        assert await found(server, SearchIssues(query="BILLING-WEB-9")) == ["BILLING-WEB-9"]
        assert await found(server, SearchIssues(query='user.email:hana* "')) == []
    assert [(each.short_id, each.matched_by, each.error) for each in cut.issues] == [("BILLING-API-3F", None, None)]
    assert "limit" in cut.more


async def test_the_events_users_are_masked_and_cannot_be_searched_for(sentry):
    events = [
        {"id": "a" * 32, "at": "2026-01-01T00:00:00Z", "user": {"name": "Quentin Zabriskie"}},
        {"user": {"name": "Ottoline Vandersloot", "email": "ottoline@customer.example"}},
    ]
    message = "no card for Ottoline Vandersloot (ottoline@customer.example) or Quentin Zabriskie"
    async with sentry(issue(1, message, events=events)) as server:
        shown = (await server.call(GetIssue(ref="a" * 32))).to_json()
        listed = (await server.call(SearchIssues(query="card"))).to_json()
        assert await found(server, SearchIssues(query="Vanders")) == []
        guess = SearchIssues(error="for Ottoline V", frames=[Frame(file="a.py", line=1, function="f")])
        assert await found(server, guess) == []
    assert "no card for" in shown and "no card for" in listed
    assert not any(name in shown.lower() for name in ("ottoline", "vandersloot", "quentin", "zabriskie"))
    assert "ottoline" not in listed.lower()


async def test_a_long_stack_is_cut_and_says_so(sentry):
    frames = [Frame(file="a.py", line=line, function="f") for line in range(1, 200)]
    async with sentry(
        issue(1, "", error=ParsedError(type="RecursionError", message="deep " * 999, frames=frames))
    ) as server:
        got = await server.call(GetIssue(ref="1"))
    assert got.error.frames == frames[:MOST_FRAMES]
    assert "shortened" in got.more
    assert len(got.to_json()) < 3000
