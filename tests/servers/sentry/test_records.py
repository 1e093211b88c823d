from servers.common.text.schema import Frame
from servers.sentry.records import read_event, read_issue


def event(*entries, **more):
    return read_event(
        {"eventID": "A" * 32, "entries": [{"type": kind, "data": data} for kind, data in entries], **more}
    )


def test_an_issue_with_little_but_nulls():
    listed = read_issue(
        {"id": 7, "shortId": "A-1", "title": "Oops", "count": "25", "culprit": None, "firstRelease": None}
    )
    assert (listed.issue.id, listed.issue.events, listed.issue.first_release, listed.message) == ("7", 25, None, "Oops")


def test_causes_and_frames_are_turned_round():
    frames = [
        {"filename": "a.py", "absPath": "/app/a.py", "lineNo": 1},
        {"filename": "lib/b.py", "function": "g", "inApp": True},
    ]
    values = [{"type": "KeyError", "value": "'x'", "stacktrace": {"frames": frames}}, {"type": "Failed", "value": None}]
    outer, cause = event(("request", {"url": "x"}), ("exception", {"values": values})).chain
    assert (outer.type, outer.message, cause.type) == ("Failed", "", "KeyError")
    assert cause.stack.frames == [Frame(file="lib/b.py", function="g"), Frame(file="/app/a.py", line=1)]
    assert cause.stack.own == [0]


def test_a_groups_second_member_is_not_the_firsts_cause():
    values = [
        {"type": "Second", "mechanism": {"exception_id": 2, "parent_id": 0}},
        {"type": "First", "mechanism": {"exception_id": 1, "parent_id": 0}},
        {"type": "ExceptionGroup", "mechanism": {"exception_id": 0}},
    ]
    assert [raised.type for raised in event(("exception", {"values": values})).chain] == ["ExceptionGroup", "First"]


def test_a_java_message_takes_the_crashed_threads_stack_with_its_packages():
    frame = {"module": "com.example.Stock", "function": "level", "filename": "Stock.java", "lineNo": 5}
    threads = {"values": [{"stacktrace": None}, {"crashed": True, "stacktrace": {"frames": [frame]}}]}
    [raised] = event(("message", {"formatted": "stuck"}), ("threads", threads), platform="java").chain
    assert (raised.type, raised.message) == (None, "stuck")
    assert raised.stack.frames == [Frame(file="Stock.java", line=5, function="com.example.Stock.level")]


def test_the_release_may_be_only_a_tag_and_the_user_only_a_report():
    read = event(
        tags=[{"key": "release", "value": "1.2"}], user=None, userReport={"name": "Robin", "email": "r@a.example"}
    )
    assert (read.release, read.names, read.contacts, read.chain) == ("1.2", ["Robin"], ["r@a.example"], [])
