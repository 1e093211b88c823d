import pytest

from servers.common.errors import SourceError
from servers.zendesk.records import RawComment, RawTicket, TicketRecord
from servers.zendesk.thread import bodies
from servers.zendesk.thread.markup import HtmlBudget
from servers.zendesk.thread.reading import read


def ticket(*comments):
    return TicketRecord(RawTicket(id=1), comments)


def test_comments_that_are_each_within_the_limits_share_one_budget(monkeypatch):
    monkeypatch.setattr(bodies, "HtmlBudget", lambda: HtmlBudget(10_000))
    cleaned = read(ticket(*(RawComment(html_body="<div>" * 100 + f"note {number}") for number in range(10))))
    assert [comment.text for comment in cleaned.comments] == [f"note {number}" for number in range(10)]
    assert cleaned.flags == ["hidden_text"]
    [gap] = cleaned.gaps
    assert "whole thread" in gap


def test_a_thread_past_the_limit_is_cut_at_a_line(monkeypatch):
    monkeypatch.setattr(bodies, "LONGEST_THREAD", 20)
    cleaned = read(ticket(RawComment(body="first line\nsecond line"), RawComment(body="later")))
    assert [comment.text for comment in cleaned.comments] == ["first line"]
    assert cleaned.gaps == ["Only the first 20 characters of the thread were read."]


def test_errors_past_the_limit_are_a_gap():
    cleaned = read(ticket(RawComment(body="KeyError: 'JPY'\n" + ("x" * 999 + ".java:1\n") * 1100)))
    assert cleaned.errors[0].headline == "KeyError: 'JPY'"
    assert "Errors were read only" in cleaned.gaps[0]


def test_reading_stops_between_comments_when_told_to():
    def stop():
        raise SourceError("unavailable", "ended")

    with pytest.raises(SourceError, match="ended"):
        read(ticket(RawComment(body="a")), stop)
