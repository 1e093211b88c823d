from pathlib import Path

import pytest

from agent.incidents import meaning
from agent.incidents.meaning import TABLE_FILE, meaning_of, rows_in


@pytest.mark.parametrize(
    "text",
    [
        "The bill shows an incorrect sum",
        "Der Rechnungsbetrag stimmt nicht",
        "Le montant de la facture est faux",
        "El importe de la factura está mal",
        "O valor da fatura está errado",
        "請求書の金額が違います",
    ],
)
def test_one_fault_is_closer_in_any_language_than_another_is_in_the_same_words(text):
    invoice = meaning_of("The amount of the invoice is wrong")
    assert meaning_of(text) @ invoice > meaning_of("The colour of the map is wrong") @ invoice


@pytest.mark.parametrize("text", ["", "12345 !?", "δεν λειτουργεί", "q" * 800])
def test_a_text_with_no_known_word_is_close_to_nothing(text):
    assert not meaning_of(text).any()


def test_words_are_found_inside_compounds_and_inflections_but_short_ones_only_alone():
    rows = {"zimmer": 0, "karte": 1, "in": 2, "予約": 3, "cafe": 4}
    assert rows_in("Zimmerkarten, Zimmer, invalid, ご予約が, CAFÉ", rows) == [0, 1, 3, 4]
    assert rows_in("log in", rows) == [2]


def test_the_table_is_small():
    assert Path(meaning.__file__).with_name(TABLE_FILE).stat().st_size < 4_000_000
