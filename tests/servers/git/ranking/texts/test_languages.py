import pytest

from servers.git.ranking.texts.languages import language_of


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Ich kann die Rechnung nicht öffnen", "de"),
        ("Je ne peux pas ouvrir la facture", "fr"),
        ("No puedo abrir la factura desde ayer", "es"),
        ("Não consigo abrir a fatura", "pt"),
        ("請求書が開けません", "ja"),
        ("The invoice for Müller und Söhne in Köln will not open", "en"),
        ("Invoice export broken", "en"),
        ("The name 山田さん is cut off when I print it", "en"),
        ("", "en"),
    ],
)
def test_a_report_is_english_unless_another_language_has_more_clues(text, language):
    assert language_of(text) == language
