import pytest

from servers.common.errors import SourceError
from servers.common.text.redact import Redactor

KEY_LINE = "q7Zk2VbN9xLp4RtY8mWc3HdF6sJg1AeU5oKi"
LOG = "".join(f"entry {number}\n" for number in range(1, 151))


def test_pages_join_up_to_the_whole_file(read):
    first, last = read(LOG, line=1), read(LOG, line=121)
    assert first.more == "There is more. Ask again with line=61"
    assert first.lines + read(LOG, line=61).lines + last.lines == [
        f"{number}: entry {number}" for number in range(1, 151)
    ]
    assert last.more is None
    assert read(LOG, line=999).more == "The last line is 150."


def test_search_is_plain_text_and_can_go_on_from_a_line(read):
    assert read(LOG, search="ENTRY 15").lines == ["15: entry 15", "150: entry 150"]
    assert read(LOG, search="entry 15", line=16).lines == ["150: entry 150"]
    assert read(LOG, search="entry .*").more == "No line holds that text."
    with pytest.raises(SourceError, match="search is empty"):
        read(LOG, search=" ")


@pytest.mark.parametrize("guess", ["Tr0u", "password=T", "Tr0ub4dor-77", "password=Tr0ub4dor-77", "dana@"])
def test_search_cannot_confirm_a_guess(read, guess):
    assert read("password=Tr0ub4dor-77 dana@customer.example\n", search=guess).lines == []


def test_a_placeholder_from_the_thread_can_be_searched_for(read):
    redactor = Redactor(contacts=["dana@customer.example"])
    log = "to bo@customer.example\nto dana@customer.example\n"
    assert read(log, redactor=redactor, search="[email-1]").lines == ["2: to [email-1]@customer.example"]


def test_a_page_that_begins_inside_a_private_key_shows_none_of_it(read):
    begin, end = (f"-----{edge} PRIVATE KEY-----" for edge in ("BEGIN", "END"))
    assert read("\n".join([begin, KEY_LINE, KEY_LINE, end, "done"]), line=3).lines == ["3: ", f"4: {end}", "5: done"]


def test_a_long_line_is_redacted_before_it_is_cut_around_the_match(read):
    [line] = read("x " * 5000 + "needle " + "y" * 180 + " 4242 4242 4242 4242 " + "z " * 5000, search="needle").lines
    assert "needle" in line
    assert "[card]" in line
    assert len(line) < 320
