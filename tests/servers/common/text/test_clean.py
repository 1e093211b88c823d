import pytest
from hypothesis import given
from hypothesis import strategies as st

from servers.common.text.clean import has_hidden, printable, visible

ANY_TEXT = st.text(st.characters(codec=None) | st.sampled_from("\r\n\x1b[m\u200b\u0301e\ud800"))


def test_visible_text_is_what_a_reader_sees():
    assert (
        visible("\ufeff\x1b[1;31mpa\u200bss\x1b[0m\x00 \uff14\uff12\ud800\r\nb\rc\u2028d\te") == "pass 42\nb\nc\nd\te"
    )


def test_printable_text_keeps_its_letters_and_its_lines():
    assert printable("x\u00b2\u200b\r\nb\rc\x0c") == "x\u00b2\nb c"


@given(ANY_TEXT)
def test_cleaning_twice_changes_nothing_and_the_result_can_be_encoded(text):
    assert visible(visible(text)).encode() == visible(text).encode()
    assert printable(text).count("\n") == text.count("\n")


@pytest.mark.parametrize(
    "text", ["hi\U000e0041", "pass\u200bword", "a\u202etxt.exe", "x" + "\ufe01" * 3, "\u200b\u200c" * 4]
)
def test_smuggled_text_is_hidden(text):
    assert has_hidden(text)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffHello",
        "\U0001f468\u200d\U0001f4bb \u2764\ufe0f",
        "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
        "\u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645\u200f",
        "Donau\u00addampfer",
    ],
)
def test_ordinary_writing_is_not(text):
    assert not has_hidden(text)
