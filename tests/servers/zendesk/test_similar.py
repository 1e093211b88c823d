from datetime import UTC, datetime

from servers.common.text.schema import Frame, ParsedError
from servers.common.text.signature import signature
from servers.zendesk.similar import ComparedTicket, key_words, rank

REPORT = "The monthly invoice export to CSV spins for a minute and then fails for yen invoices."
LIBRARY = Frame(file="/usr/lib/python3.11/json/decoder.py", function="raw_decode")


def with_error(text, message, function):
    error = ParsedError(type="KeyError", message=message, frames=[LIBRARY, Frame(file="a/money.py", function=function)])
    return "\n".join([*signature([error], []), text])


def test_only_a_close_report_is_strong():
    candidates = [
        ComparedTicket(1, "Invoice logo is blurry", "On every invoice."),
        ComparedTicket(2, "CSV export fails", REPORT),
    ]
    ranked = rank("Invoice export fails", REPORT, candidates)
    assert [(each.id, each.strong) for each in ranked] == [(2, True), (1, False)]


def test_the_same_error_in_the_same_place_is_strong_in_any_language_but_a_shared_library_frame_is_not():
    same = ComparedTicket(1, "Rechnungsexport", with_error("Geht nicht.", "'JPY'", "minor_units"))
    other = ComparedTicket(2, "Login", with_error("No way in.", "'sid'", "session_of"))
    ranked = rank("Export fails", with_error(REPORT, "'JPY'", "minor_units"), [other, same])
    assert [(each.id, each.strong) for each in ranked] == [(1, True), (2, False)]


def test_two_empty_cries_for_help_are_no_duplicates():
    [scored] = rank("Help", "It is broken", [ComparedTicket(1, "Help", "It is broken")])
    assert not scored.strong


def test_of_equal_reports_the_nearer_in_time_is_first():
    candidates = [ComparedTicket(year, "Export", REPORT, datetime(year, 1, 1, tzinfo=UTC)) for year in (2020, 2026)]
    assert [each.id for each in rank("Export", REPORT, candidates)] == [2026, 2020]
    assert [each.id for each in rank("Export", REPORT, candidates, opened=candidates[0].created_at)] == [2020, 2026]


def test_key_words_keep_their_spelling():
    assert key_words("Invoices failing", "The invoices keep failing", 2) == ["Invoices", "failing"]
