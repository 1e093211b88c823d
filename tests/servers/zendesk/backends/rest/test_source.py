import pytest
from starlette.responses import RedirectResponse, Response

from servers.common.errors import SourceError
from servers.zendesk import attachments
from servers.zendesk.backends.rest.client import explanation
from servers.zendesk.schema import AddInternalNote, GetTicket, ReadAttachment, SearchTickets
from tests.fakes.loopback import serve
from tests.fakes.zendesk import AGENT, API_TOKEN, EMAIL, OAUTH_TOKEN

GET, NOTE = GetTicket(ticket_id=1), AddInternalNote(ticket_id=1, note="Findings")


@pytest.fixture(autouse=True)
def ticket(zendesk):
    zendesk.add_ticket(1, "Export fails", "It spins")


@pytest.fixture
def storage():
    """Another host, which serves a file or redirects, and records the headers that it was sent."""

    async def app(scope, receive, send):
        app.headers += [name.decode() for name, _ in scope["headers"]]
        await (RedirectResponse(app.onward) if app.onward else Response(b"stored line"))(scope, receive, send)

    app.headers, app.onward = [], None
    with serve(app) as app.url:
        yield app


def attach(zendesk, content=b"a line", **given):
    file = zendesk.attachment("a.log", content, **given)
    zendesk.add_comment(1, "log", attachments=[file])
    return ReadAttachment(ticket_id=1, attachment_id=file["id"], line=1)


@pytest.mark.parametrize(
    "credentials", [{"ZENDESK_OAUTH_TOKEN": OAUTH_TOKEN}, {"ZENDESK_EMAIL": EMAIL, "ZENDESK_API_TOKEN": API_TOKEN}]
)
async def test_fixed_credentials(zendesk, tools_for, credentials):
    assert (await tools_for({"ZENDESK_URL": zendesk.url} | credentials)(GET)).subject == "Export fails"


@pytest.mark.parametrize(
    "credentials", [{"ZENDESK_OAUTH_TOKEN": "wr0ng"}, {"ZENDESK_CLIENT_ID": "a", "ZENDESK_CLIENT_SECRET": "wr0ng"}]
)
async def test_wrong_credentials_fail_at_once_and_name_the_variable(zendesk, tools_for, waits, credentials):
    tools = tools_for({"ZENDESK_URL": zendesk.url} | credentials)
    for ask in (lambda: tools(GET), tools.service.status):
        with pytest.raises(SourceError, match=next(iter(credentials))) as raised:
            await ask()
        assert (raised.value.kind, waits, "wr0ng" in str(raised.value)) == ("denied", [], False)


async def test_one_token_is_shared_and_renewed_when_revoked(zendesk, api):
    await api(GET)
    assert zendesk.grants == 1
    zendesk.tokens.clear()
    await api(GET)
    assert zendesk.grants == 2
    zendesk.fail("/users/me", 401, times=99)
    with pytest.raises(SourceError, match="HTTP 401"):
        await api.service.status()
    assert zendesk.grants == 3


async def test_a_token_is_renewed_before_it_expires(zendesk, api):
    zendesk.token_seconds = 1e-6
    await api.service.status()
    tokens = [each.headers["authorization"] for each in zendesk.seen("/api/")]
    assert tokens == ["Bearer granted-1", "Bearer granted-2"]  # for the user, then for the groups


async def test_transient_failures_are_retried(zendesk, api, waits, clock):
    zendesk.fail("/oauth", 503)
    zendesk.fail("/comments", 429, headers={"Retry-After": "7"})
    zendesk.fail("tickets/1$", 502, times=2)
    assert (await api(GET)).subject == "Export fails"
    assert (len(waits), clock.waits) == (3, [7])


@pytest.mark.parametrize(
    ("status", "tries", "cause"), [(500, 5, "5 tries"), (403, 1, "scope"), (200, 1, "not answer as"), (302, 1, "302")]
)
async def test_a_lasting_failure_is_an_error(zendesk, api, status, tries, cause):
    zendesk.fail("/search", status, times=99, headers={"Location": f"{zendesk.url}/never"})
    with pytest.raises(SourceError, match=cause):
        await api(SearchTickets(query="export"))
    assert (len(zendesk.seen("/search")), zendesk.seen("/never")) == (tries, [])


@pytest.mark.parametrize(
    "body",
    [
        {"error": "Why"},
        {"error": "RecordNotFound", "description": "Why"},
        {"error": "invalid_token", "error_description": "Why."},
        {"error": {"title": "Forbidden", "message": "Why"}},
        {"errors": [{"code": "Bad", "title": "Bad", "detail": "Why"}]},
        {"error": "RecordInvalid", "description": "Invalid", "details": {"base": [{"description": "Why"}]}},
    ],
)
def test_each_shape_of_error_gives_its_reason(body):
    assert explanation(body) == "Why"


async def test_every_page_of_comments_is_read(zendesk, api):
    for number in range(199):
        last = zendesk.add_comment(1, f"Reply {number}")
    ticket = await api(GET)
    assert (ticket.last_comment_id, "200 comments" in ticket.more) == (last["id"], True)
    assert (len(zendesk.seen("/comments")), zendesk.seen("/never")) == (3, [])


async def test_authors_are_looked_up_when_not_side_loaded(zendesk, api):
    zendesk.side_loads = False
    zendesk.add_comment(1, "Ask Sam Ortiz or Dana Whitfield", author_id=AGENT)
    comment = (await api(GET)).comments[1]
    assert (comment.by, "Ortiz" in comment.text, "Dana" in comment.text) == ("agent 1", False, False)


async def test_field_titles_are_listed_once_and_are_optional(zendesk, api, tools_for):
    zendesk.fields.append({"id": 9, "title": "Version"})
    zendesk.tickets[1]["custom_fields"] = [{"id": 9, "value": "4.2"}]
    assert [(await api(GET)).fields for _ in range(2)] == [{"Version": "4.2"}] * 2
    assert len(zendesk.seen("/ticket_fields")) == 1
    zendesk.fail("/ticket_fields", 403)
    assert (await tools_for(zendesk.env)(GET)).fields == {"field 9": "4.2"}


async def test_another_accounts_url_makes_no_request(zendesk, api):
    with pytest.raises(SourceError, match=r"other\.zendesk\.com"):
        await api(GetTicket(ticket_id=1, host="other.zendesk.com"))
    assert zendesk.requests == []


async def test_the_thread_is_fresh_for_get_ticket_and_reused_for_attachments(zendesk, api):
    await api(GET)
    call = attach(zendesk)
    assert len((await api(GET)).comments) == 2
    assert "a line" in (await api(call)).lines[0]
    assert len(zendesk.seen("/comments")) == 2


@pytest.mark.parametrize("how", ["redirect", "content_url"])
async def test_credentials_stay_on_the_accounts_host(zendesk, api, storage, how):
    assert "stored line" in (await api(attach(zendesk, **{how: storage.url}))).lines[0]
    assert not {"authorization", "cookie"} & set(storage.headers)


async def test_a_brands_private_attachment_is_read_from_the_accounts_host(zendesk, api, storage):
    storage.onward = "/access/unauthenticated?return_to=x"
    call = attach(zendesk)
    file = zendesk.comments[1][-1]["attachments"][0]
    file["content_url"] = file["content_url"].replace(zendesk.url, storage.url)
    assert "a line" in (await api(call)).lines[0]
    assert (bool(storage.headers), "authorization" in storage.headers) == (True, False)


async def test_another_host_cannot_send_our_credentials_back_in(zendesk, api, storage):
    storage.onward = f"{zendesk.url}/api/v2/users/show_many?ids=2"
    with pytest.raises(SourceError, match="refused"):
        await api(attach(zendesk, redirect=storage.url))


async def test_a_sign_in_page_is_not_taken_for_the_attachment(zendesk, api):
    with pytest.raises(SourceError, match="sign-in"):
        await api(attach(zendesk, redirect="/access/unauthenticated?return_to=x"))


async def test_downloads_that_cannot_end_well_are_unread(zendesk, api, storage, monkeypatch):
    monkeypatch.setattr(attachments, "MAX_DOWNLOAD_BYTES", 100)
    storage.onward = storage.url
    cases = {
        "limit": attach(zendesk, b"x" * 101, size=5),
        "without end": attach(zendesk, redirect=storage.url),
        "not https": attach(zendesk, redirect="ftp://127.0.0.1/a"),
        "no longer": attach(zendesk, redirect="/gone"),
    }
    for reason, call in cases.items():
        assert reason in (await api(call)).unread[0].reason


async def test_a_download_is_retried(zendesk, api):
    zendesk.fail("/attachments/", 503, times=2)
    assert "a line" in (await api(attach(zendesk))).lines[0]


async def test_the_thousand_result_limit_is_explained(api):
    with pytest.raises(SourceError, match="at most 1,000"):
        await api(SearchTickets(query="status:open", limit=100, page=11))


async def test_the_note_is_the_only_change_and_is_private(zendesk, api):
    stamp = zendesk.tickets[1]["updated_at"]
    await api(NOTE)
    [note], [put] = zendesk.notes(1), zendesk.seen("PUT")
    comment = {"html_body": note["html_body"], "public": False}
    assert put.body == {"ticket": {"comment": comment, "safe_update": True, "updated_stamp": stamp}}


@pytest.mark.parametrize(
    ("status", "after", "puts"), [(502, True, 1), (502, False, 2), (429, False, 2), (409, False, 2)]
)
async def test_a_failed_or_lost_reply_leaves_one_note(zendesk, api, status, after, puts):
    zendesk.fail("PUT", status, after=after)
    assert (await api(NOTE)).posted
    assert (len(zendesk.notes(1)), len(zendesk.seen("PUT"))) == (1, puts)


async def test_a_ticket_closed_at_the_last_moment(zendesk, api):
    zendesk.before_update = lambda: zendesk.tickets[1].update(status="closed")
    with pytest.raises(SourceError, match="is closed"):
        await api(NOTE)


async def test_a_note_that_is_not_confirmed_private_is_an_error(zendesk, api):
    zendesk.fail("PUT", 200, body={"ticket": {"id": 1}})
    with pytest.raises(SourceError, match="did not confirm"):
        await api(NOTE)
    zendesk.ignores_private = True
    with pytest.raises(SourceError, match="PUBLIC"):
        await api(NOTE)
