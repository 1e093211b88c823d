import pytest
from hypothesis import given
from hypothesis import strategies as st

from servers.common.text.decoding import decode


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        *(("Größe 20 €", codec) for codec in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252")),
        ("It costs £20", "cp1252"),
        ("Não consigo exportar a fatura", "cp1252"),
        ("Экспорт счетов не работает после обновления", "cp1251"),
        ("发票导出失败。请尽快处理这个问题", "gbk"),
        ("\x1b[31mERROR\x1b(B\x1b[m ¥", "utf-8"),
    ],
)
def test_text_with_no_label(text, codec):
    assert decode(text.encode(codec)) == text


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\x1b\ufeff")))
def test_utf_8_is_never_taken_for_anything_else(text):
    assert decode(text.encode()) == text


def test_a_byte_order_mark_overrules_the_label():
    assert decode("Größe".encode("utf-8-sig"), "iso-8859-1") == "Größe"
