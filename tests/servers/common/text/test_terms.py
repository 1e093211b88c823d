import pytest

from servers.common.text.terms import terms


def test_identifiers_give_themselves_and_their_parts():
    assert terms("the parseHTTPDates of minor_units") == [
        "parsehttpdates",
        "pars",
        "http",
        "date",
        "minor_units",
        "minor",
        "unit",
    ]


def test_a_label_meets_the_parts_of_its_identifier():
    assert terms("Minor Units") == terms("minor_units")[1:] == terms("minorUnits")[1:] == ["minor", "unit"]


def test_one_accent_does_not_change_how_the_rest_is_split():
    ascii_text = "".join(f"ab{chr(code)}cd " for code in range(128))
    assert terms(f"{ascii_text} café") == [*terms(ascii_text), "café"]


def test_inflections_meet():
    assert len(set(terms("parse parses parsed parsing"))) == len(set(terms("retry retries retried"))) == 1


def test_a_plural_meets_its_singular():
    assert terms("cookies movies caches") == terms("cookie movie cache")


def test_unspaced_scripts_are_searched_in_pairs():
    assert terms("請求書") == ["請求", "求書"]


@pytest.mark.parametrize("acronym", ["PDF", "API", "URL", "ID", "CSV", "SLA", "SKU", "CPU"])
def test_a_plural_acronym_meets_its_singular_in_either_case(acronym):
    assert terms(f"{acronym}s") == terms(f"{acronym.lower()}s") == terms(acronym) == [acronym.lower()]


@pytest.mark.parametrize(
    ("identifier", "words"),
    [
        ("userIDs", "user ID"),
        ("mergePDFsByDate", "merge PDF date"),
        ("allowed_IPs_v4", "allowed IP"),
        ("listAPIs", "list API"),
        ("saveURLAsFile", "save URL file"),
        ("DBIsOpen", "DB open"),
        ("HTTPUser", "HTTP user"),
    ],
)
def test_an_acronym_in_an_identifier(identifier, words):
    assert terms(identifier)[1:] == terms(words)


def test_an_acronym_that_ends_in_s_is_no_plural():
    assert terms("HTTPS https DNS sms css scss") == ["https", "https", "dns", "sms", "css", "scss"]
