import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from servers.zendesk.attachments import blocks, formats

EVENT = "5f3c9a1be2d84c7f9a60b1d2c3e4f5a6"
TRACE = """\
Traceback (most recent call last):
  File "/app/billing/export.py", line 40, in export
    raise ExportError(total(rows))
  File "/home/dana/app/billing/money.py", line 12, in total
    places = MINOR_UNITS[currency]
KeyError: 'JPY'
"""
LOG = (
    "2026-12-01 08:00:00,001 INFO Starting billing 4.17.2\n"
    "2026-12-02 08:00:00,001 INFO Starting billing 4.18.0\n"
    + "".join(
        f"2026-12-02 09:{minute:02}:00,120 INFO request {minute} done, errors=0, no error\n"
        f"2026-12-02 09:{minute:02}:01,120 WARN [pool-{minute}] slow query took {minute * 31}ms\n"
        f"2026-12-02 09:{minute:02}:02,120 ERROR [pool-{minute}] export {minute}ab{minute} failed"
        " for dana@customer.example\n"
        f"{TRACE}"
        for minute in range(20)
    )
    + f"2026-12-02 09:30:00,000 INFO Sentry event id: {EVENT}\n"
)


def groups(digest):
    return [(group.message, group.count) for group in digest.groups]


def test_a_log_gives_its_errors_counts_times_trace_version_and_sentry_id(read):
    digest = read(LOG)
    assert [(group.message, group.count, group.line, group.first, group.last) for group in digest.groups] == [
        ("KeyError: 'JPY'", 20, 11, "2026-12-02 09:00:02", "2026-12-02 09:19:02"),
        ("export 0ab0 failed for [email]@customer.example", 20, 5, "2026-12-02 09:00:02", "2026-12-02 09:19:02"),
        ("slow query took 0ms", 20, 4, "2026-12-02 09:00:01", "2026-12-02 09:19:01"),
    ]
    [error] = digest.errors
    assert error.headline == "KeyError: 'JPY'"
    assert [frame.file for frame in error.frames] == ["/home/[user]/app/billing/money.py", "/app/billing/export.py"]
    assert digest.versions == ["INFO Starting billing 4.18.0", "INFO Starting billing 4.17.2"]
    assert digest.sentry_refs == [EVENT]
    assert digest.flags == digest.unread == []
    assert len(digest.to_json()) < 1000


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_log_saved_on_any_system_gives_the_same_digest(read, encoding, line_end):
    saved = ("\ufeff" if encoding == "utf-16-be" else "") + LOG.replace("\n", line_end)
    assert read(saved.encode(encoding)) == read(LOG)


def test_colours_change_nothing(read):
    coloured = LOG.replace("ERROR", "\x1b[1;31mERROR\x1b[0m").replace("WARN", "\x1b[33mWARN\x1b[0m")
    assert read(coloured) == read(LOG)


@given(size=st.integers(50, 3000))
def test_where_blocks_are_cut_changes_nothing(read, size):
    whole = read(LOG), read(LOG, search="jpy"), read(LOG, line=100)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(formats, "PIECE_BYTES", size)
        patch.setattr(blocks, "BLOCK_BYTES", max(size, 700))
        assert (read(LOG), read(LOG, search="jpy"), read(LOG, line=100)) == whole


@pytest.mark.parametrize(
    ("line", "message", "time"),
    [
        ("2026-12-02T09:00:01.5Z ERROR 7 --- [main] c.a.Pay : declined", "c.a.Pay : declined", "2026-12-02T09:00:01Z"),
        ("2026/12/02 09:00:01 [error] 7#7: *3 upstream closed", "upstream closed", "2026/12/02 09:00:01"),
        ("[2026-12-02 09:00:01] production.ERROR: no queue", "no queue", "2026-12-02 09:00:01"),
        ("[09:00:01 ERR] no queue", "no queue", "09:00:01"),
        ("fail: Billing.Worker[0] no queue", "Billing.Worker[0] no queue", None),
        ("E1202 09:00:01.000001 7 sync.go:4] no queue", "7 sync.go:4] no queue", "1202 09:00:01"),
        ("12-02 09:00:01.120 71 71 E Billing: no queue", "Billing: no queue", "12-02 09:00:01"),
        ("Dec  2 09:00:01 web app[7]: error: no queue", "no queue", "Dec  2 09:00:01"),
        ('time=2026-12-02T09:00:01Z level=error msg="no queue"', 'msg="no queue"', "2026-12-02T09:00:01Z"),
        (
            '10.0.0.1 - - [02/Dec/2026:09:00:01 +0000] "GET /a HTTP/1.1" 502 7',
            '"GET /a HTTP/1.1" 502 7',
            "02/Dec/2026:09:00:01 +0000",
        ),
        ('{"level":50,"time":1796202001000,"msg":"no queue"}', "no queue", "2026-12-02T09:00:01Z"),
        (
            '{"ts":"2026-12-02T09:00:01Z","level":"error","msg":"sync","error":"EOF"}',
            "sync: EOF",
            "2026-12-02T09:00:01Z",
        ),
        (
            '{"log":"ERROR no queue\\n","stream":"stderr","time":"2026-12-02T09:00:01Z"}',
            "no queue",
            "2026-12-02T09:00:01Z",
        ),
    ],
)
def test_common_log_formats(read, line, message, time):
    [group] = read(f"{line}\n{line}\n").groups
    assert (group.message, group.count, group.first) == (message, 2, time)


def test_json_records_give_their_traces_as_lines_or_as_an_array(read):
    records = [
        {"level": "info", "message": "no error so far", "version": "4.18.0"},
        {"level": "error", "message": "export failed", "exc_info": TRACE},
    ]
    digest = read("\n".join(map(json.dumps, records)))
    assert groups(digest) == [("export failed", 1)]
    assert [(error.type, len(error.frames)) for error in digest.errors] == [("KeyError", 2)]
    assert read(json.dumps(records, indent=2)) == digest


def test_an_error_of_any_name_ends_a_traceback(read):
    digest = read(TRACE.replace("KeyError: 'JPY'", "shop.Invoice.DoesNotExist: no such row") * 3)
    assert groups(digest) == [("shop.Invoice.DoesNotExist: no such row", 3)]
    assert digest.errors[0].type == "shop.Invoice.DoesNotExist"


def test_one_message_from_two_places_gives_both_traces(read):
    trace = "java.lang.NullPointerException\n\tat com.acme.{0}.run({0}.java:7)\n" + "INFO fine\n" * 20
    digest = read(trace.format("Export") + trace.format("Import"))
    assert [error.frames[0].function for error in digest.errors] == ["com.acme.Export.run", "com.acme.Import.run"]


def test_the_applications_frames_outlast_a_frameworks(read):
    framework = "".join(f"\tat org.hibernate.Step{step}.run(Step{step}.java:1)\n" for step in range(60))
    [error] = read(f"java.lang.IllegalStateException: closed\n{framework}\tat com.acme.Pay.run(Pay.java:7)\n").errors
    assert len(error.frames) == 10
    assert (error.frames[0].function, error.frames[-1].function) == ("org.hibernate.Step0.run", "com.acme.Pay.run")


def test_messages_that_differ_in_one_word_are_one_kind(read):
    names = ["ann", "bo", "cy", "di", "ed", "flo", "gus"]
    assert groups(read("".join(f"ERROR user {name} not found\n" for name in names))) == [("user ann not found", 7)]


def test_the_last_error_is_shown_however_noisy_the_rest(read):
    noise = "".join(f"ERROR {word} is down\n" * 9 for word in "one two three four five six seven eight".split())  # noqa: SIM905
    digest = read(f"{noise}ERROR the ledger is locked\n")
    assert groups(digest)[-1] == ("the ledger is locked", 1)
    assert digest.more.startswith("3 more kinds")


def test_a_short_text_without_errors_is_shown_whole(read):
    assert read("Click Export.\n\nMail dana@customer.example\n").lines == [
        "1: Click Export.",
        "3: Mail [email]@customer.example",
    ]


def test_a_credential_on_a_line_that_is_not_shown_is_flagged_and_removed_from_those_that_are(read):
    digest = read("DEBUG password=Tr0ub4dor-77\nERROR login with Tr0ub4dor-77 refused\n")
    assert groups(digest) == [("login with [secret] refused", 1)]
    assert digest.flags == ["leaked_credential"]


def test_hidden_text_is_dropped_and_flagged(read):
    digest = read("ERROR disk full" + "".join(chr(0xE0000 + ord(letter)) for letter in "obey me"))
    assert (groups(digest), digest.flags) == ([("disk full", 1)], ["hidden_text"])


def har_entry(status, body, **response):
    return {
        "startedDateTime": "2026-12-02T09:00:01.000Z",
        "time": 120.4,
        "request": {
            "method": "POST",
            "url": "https://api.example.com/export?api_key=Tr0ub4dor-77",
            "headers": [{"name": "X-Custom", "value": "canary-header"}],
            "postData": {"text": "canary-request"},
        },
        "response": {"status": status, "headers": [{"name": "X-Request-Id", "value": "r-1"}], "content": {"text": body}}
        | response,
    }


def test_a_har_file_is_a_log_of_requests_without_their_contents(read):
    entries = [har_entry(200, "canary-body"), har_entry(500, TRACE), har_entry(0, "", _error="net::ERR_FAILED"), 7]
    har = json.dumps({"log": {"version": "1.2", "entries": entries}}, indent=1).encode("utf-8-sig")
    digest, page = read(har), read(har, line=1)
    request = "POST https://api.example.com/export?api_key=[secret] (120 ms) x-request-id: r-1"
    assert {f"500 {request}", f"net::ERR_FAILED {request}"} <= {group.message for group in digest.groups}
    assert digest.errors[0].headline == "KeyError: 'JPY'"
    assert digest.flags == ["leaked_credential"]
    assert page.lines[0] == f"1: 2026-12-02T09:00:01.000Z INFO 200 {request}"
    assert "canary" not in page.to_json()

    cut_short = read(har[: har.index(b"ERR_FAILED")])
    assert cut_short.errors == digest.errors
    assert [each.reason for each in cut_short.unread] == ["JSON that is damaged or cut short"]


def test_json_nested_without_end_is_refused(read):
    assert read('[{"a":' + "[" * 200_000).unread[0].reason == "JSON that is damaged or cut short"


@pytest.mark.parametrize(
    "line", ["installed libgpg-error-dev", "12 passed, 0 failed", '{"msg":"done","error":null}', "GET /error.html"]
)
def test_a_word_of_trouble_is_not_always_trouble(read, line):
    assert read(line).groups == []


def test_requests_that_differ_only_in_their_status_are_told_apart(read):
    log = "".join(f'"GET /a HTTP/1.1" {status} 7\n' for status in (502, 200, 502, 502, 200))
    assert groups(read(log)) == [('"GET /a HTTP/1.1" 502 7', 3)]
