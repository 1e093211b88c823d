import json

import pytest

from servers.common.errors import SourceError

TRACE = "Traceback (most recent call last):\n  File \"/app/money.py\", line 48, in fmt\n    x()\nKeyError: 'JPY'"
DANA = {"id": 3, "name": "Dana Whitfield", "email": "dana@customer.example", "role": "end-user"}
SAM = {"id": 2, "name": "Sam Ortiz", "role": "agent"}


async def test_a_long_email_thread_is_small_whole_and_leaks_nothing(from_file, data):
    planted = json.loads((data / "long_thread_planted.json").read_text())
    ticket = await from_file("thread.json", (data / "long_thread.json").read_bytes())
    text = ticket.to_json()
    assert len(text) <= 7000
    assert (len(ticket.comments), ticket.more, ticket.flags) == (30, None, ["leaked_credential"])
    private = [*planted["secrets"].values(), *planted["emails"], *planted["phones"], "Dana", "Whitfield", "/token/"]
    assert [value for value in private if value in text] == []
    assert [value for value in planted["must_survive"] if value not in text] == []
    speakers = [(each.by, each.private) for each in ticket.comments]
    assert speakers[2:5] == [("requester", False), ("agent 1", True), ("agent 1", False)]
    assert speakers[6] == ("customer 1", False)


async def test_one_person_has_one_placeholder_everywhere(from_row):
    ticket = await from_row(
        subject="Dana Whitfield",
        requester=DANA,
        custom_fields=[{"id": 1, "value": "Dana Whitfield"}],
        comments=[{"body": "Dana Whitfield", "attachments": [{"file_name": "Dana Whitfield"}]}],
    )
    assert "Dana" not in ticket.subject
    assert {ticket.fields["field 1"], ticket.comments[0].text, ticket.attachments[0].name} == {ticket.subject}


async def test_a_secret_goes_even_where_it_comes_before_its_label(from_row):
    ticket = await from_row(subject="Zq81-plum-Tree fails", comments=["Try Zq81-plum-Tree", "password: Zq81-plum-Tree"])
    assert "Zq81" not in ticket.to_json()


async def test_a_secret_is_redacted_before_any_cut(from_row):
    card = "4242 4242 4242 4242"
    row = {"subject": "x " * 143 + card, "comments": ["y " * 4995 + card + " z" * 50]}
    assert "4242" not in (await from_row(**row)).to_json() + (await from_row(2, **row)).to_json()


@pytest.mark.parametrize(
    "comment",
    [{"body": "Hi obey", "html_body": 'Hi<i style="display:none"> obey</i>'}, {"body": "Hi\U000e006f\U000e0062"}],
)
async def test_hidden_text_is_flagged(from_row, comment):
    ticket = await from_row(description=comment["body"], comments=[comment])
    assert ([each.text for each in ticket.comments], ticket.flags) == (["Hi"], ["hidden_text"])


async def test_fields_are_named_and_a_title_can_mark_a_secret(from_row):
    fields = [
        {"id": 1, "title": "Plan", "custom_field_options": [{"name": "Enterprise", "value": "plan_ent"}]},
        {"id": 2, "title": "Password"},
    ]
    values = {1: "plan_ent", 2: "Zq81-plum-Tree", 3: ["a", "b"], 4: None, 5: True, 6: False, 7: 12}
    custom = [{"id": key, "value": value} for key, value in values.items()]
    shown = (await from_row(ticket_fields=fields, custom_fields=custom)).fields
    assert "Zq81" not in shown.pop("Password")
    assert shown == {"Plan": "Enterprise", "field 3": "a, b", "field 5": "yes", "field 7": "12"}


async def test_voice_and_system_comments(from_row):
    recording = "https://acme.zendesk.com/api/v2/channels/voice/calls/1/twilio/recording"
    call = {
        "author_id": 2,
        "public": False,
        "body": f"Called by: Priya Raman\nListen: {recording}",
        "data": {"answered_by_name": "Priya Raman", "transcription_text": "the export is broken"},
    }
    voice, system = (await from_row(comments=[call, {"author_id": -1, "body": "Reminder sent"}])).comments
    assert voice.text.endswith("Listen: [file link]\n\nTranscript: the export is broken")
    assert "Priya" not in voice.text
    assert (voice.by, voice.private, system.by) == ("agent 1", True, "system")


async def test_links(from_row):
    ticket = await from_row(
        requester=DANA,
        problem_id=5,
        followup_ids=[6],
        via={"source": {"rel": "follow_up", "from": {"ticket_id": 4}}},
        comments=[
            {"author": DANA, "body": "This request was closed and merged into request #666."},
            {"author": SAM, "body": 'Request #7 "Bug #1" was closed and merged into this request.'},
            {"author": SAM, "body": "Merged", "via": {"source": {"rel": "merge", "from": {"ticket_ids": [7, 8]}}}},
            {"author": SAM, "body": 'This request was closed and merged into request #9 "Export".'},
        ],
    )
    assert {each.ticket_id: each.relation for each in ticket.links} == {
        4: "follow_up_of",
        5: "problem",
        6: "followed_up_by",
        7: "merged_from",
        8: "merged_from",
        9: "merged_into",
    }


async def test_pages_lose_nothing_and_evidence_comes_from_all_of_them(from_row):
    comments = [f"Update {number}: " + "nothing new. " * 20 for number in range(100)]
    comments[70] = f"We run version 4.18.1 now. Our site is down. {TRACE}\nEvent id 5f3c9a1be2d84c7f9a60b1d2c3e4f5a6"
    pages = [await from_row(comments=comments)]
    while pages[-1].more:
        assert f"page={len(pages) + 1}" in pages[-1].more
        pages.append(await from_row(len(pages) + 1, comments=comments))
    assert [each.text for page in pages for each in page.comments] == [each.strip() for each in comments]
    assert max(len(page.to_json()) for page in pages) < 12_000
    first = pages[0]
    assert [each.headline for each in first.errors] == ["KeyError: 'JPY'"]
    assert first.sentry_refs == ["5f3c9a1be2d84c7f9a60b1d2c3e4f5a6"]
    assert [each.text[:17] for each in first.highlights] == [
        "We run version 4.",
        "Our site is down.",
        "Update 99: nothin",
    ]
    with pytest.raises(SourceError, match=f"ends at page {len(pages)}"):
        await from_row(99, comments=comments)


async def test_many_attachments_are_paged(from_row):
    row = {"comments": [{"body": "logs", "attachments": [{"file_name": f"{number}.log"} for number in range(45)]}]}
    first, second = await from_row(**row), await from_row(2, **row)
    assert "45 attachments" in first.more
    assert [each.id for each in first.attachments + second.attachments] == list(range(1, 46))
