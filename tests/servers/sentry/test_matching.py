import pytest

from servers.common.text.schema import Frame
from servers.sentry.matching import MatchStrength, TicketError
from servers.sentry.records import RaisedError, Stack

NO_STACK = Stack([], [])


def frames(*places):
    return [Frame(file=file, line=line, function=function) for file, line, function in places]


LIBRARY = ("json/decoder.py", 355, "raw_decode")
OURS = ("shop/rates.py", 12, "load")
CALLER = ("shop/views.py", 40, "show")
EVENT = RaisedError(
    "JSONDecodeError", "Expecting value: line 1 column 1", Stack(frames(LIBRARY, OURS, CALLER), [1, 2]), NO_STACK
)
SAME = "json.decoder.JSONDecodeError: Expecting value: line 3 column 9"


@pytest.mark.parametrize(
    ("error", "places", "expected"),
    [
        (SAME, [LIBRARY, ("C:\\shop\\rates.py", 15, "Rates.load")], MatchStrength.PLACE_AND_MESSAGE),
        ("JSONDecodeError: Extra data", [LIBRARY, OURS], MatchStrength.PLACE),
        (SAME, [LIBRARY], MatchStrength.MESSAGE),
        (SAME, [], MatchStrength.MESSAGE),
        (SAME, [LIBRARY, ("shop/cart.py", 7, "restore"), CALLER], MatchStrength.NONE),
        ("JSONDecodeError: Extra data", [LIBRARY, ("shop/rates.py", 30, "load")], MatchStrength.NONE),
        ("OSError: Expecting value: line 1 column 1", [LIBRARY, OURS], MatchStrength.NONE),
    ],
)
def test_an_error_raised_in_a_library_is_told_apart_by_the_code_that_called_it(error, places, expected):
    assert TicketError.of(error, frames(*places)).strength(EVENT) == expected


@pytest.mark.parametrize(
    ("error", "places", "expected"),
    [
        ("KeyError: 'KRW'", [OURS], MatchStrength.PLACE),
        ("KeyError: 'JPY'", [("shop/rates.py", 14, "load")], MatchStrength.PLACE_AND_MESSAGE),
        ("KeyError", [("shop/rates.py", 14, "load")], MatchStrength.PLACE),
        ("KeyError: 'rate'", [("shop/rates.py", 14, "load")], MatchStrength.NONE),
        ("KeyError: 'JPY'", [("shop/tax.py", 3, "rate"), OURS], MatchStrength.NONE),
        ("KeyError: 'JPY'", [("shop/cart.py", 12, "load")], MatchStrength.NONE),
    ],
)
def test_another_key_matches_only_on_the_same_line(error, places, expected):
    event = RaisedError("KeyError", "'JPY'", Stack(frames(OURS, CALLER), [0, 1]), NO_STACK)
    assert TicketError.of(error, frames(*places)).strength(event) == expected


def test_a_browsers_minified_trace_matches_the_stack_from_before_source_maps():
    mapped, minified = Stack(frames(("src/grid.ts", 9, "render")), [0]), Stack(frames(("/main.3c9a.js", 1, "Qe")), [0])
    ticket_error = TicketError.of("TypeError: n is null", frames(("https://app.example/main.3c9a.js?v=2", 1, "Qe")))
    assert (
        ticket_error.strength(RaisedError("TypeError", "n is null", mapped, minified))
        == MatchStrength.PLACE_AND_MESSAGE
    )
    assert ticket_error.strength(RaisedError("TypeError", "n is null", mapped, NO_STACK)) == MatchStrength.NONE


def test_a_panic_matches_whatever_sentry_calls_its_type():
    event = RaisedError(
        "runtime.plainError", "bad map", Stack(frames(("/b/counter.go", 17, "(*Counter).Record")), [0]), NO_STACK
    )
    ticket_error = TicketError.of("panic: bad map", frames(("/build/counter.go", 17, "main.(*Counter).Record")))
    assert ticket_error.strength(event) == MatchStrength.PLACE_AND_MESSAGE


@pytest.mark.parametrize(
    ("error", "phrase"),
    [
        ("KeyError: 'JPY'", "JPY"),
        ("IOException: cannot store order 5521 for 'acme'", "cannot store order"),
        ("ValueError: unknown address [email 1]@customer.example", "unknown address"),
        ("ValueError: 42", ""),
    ],
)
def test_the_search_phrase_leaves_out_what_varies(error, phrase):
    assert TicketError.of(error, []).phrase == phrase
