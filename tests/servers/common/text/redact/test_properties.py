import string

from hypothesis import given, settings
from hypothesis import strategies as st

from servers.common.text.redact import Redactor, redact, redact_code, rules

# Pieces that rules react to, so that random texts are full of near misses and collisions.
PIECES = """password token secret api_key key Bearer Basic Authorization Cookie --password curl mysql -p -u is to value
    = : " ' \\ \\n , ; & ? @ . / - + ( ) [ ] < > </ :// %40 %3D hunter22 q7Zk2VbN9xLp4RtY8mWc ghp_ eyJ dana Dana Mark
    Whitfield example.com 4242 4242424242424242 415 555 0142 +44 DE89370400440532013000 203.0.113.57 2001:db8::1 card
    phone /home/ C:\\Users\\ [secret] [email-1] [name-1] é \uff14 \u200b \u0301 田""".split()  # noqa: SIM905
PIECES += [" ", " ", " ", "\n", "\r\n", "\x1b[0m", "\ud800", "-----BEGIN " + "PRIVATE KEY-----", "-----END"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
PROSE = st.lists(
    st.sampled_from(["it", "fails", "since", "4.18.0", "ERROR", "日本語", "\n", "(see)", "…"]), max_size=8
).map(" ".join)
SECRETS = st.text(string.ascii_letters + string.digits, min_size=10, max_size=40).map(lambda middle: f"Zq7{middle}9k")
VALUES = st.one_of(
    SECRETS.map(lambda secret: (f"password={secret}", secret)),
    SECRETS.map(lambda secret: (f"Authorization: Bearer {secret}", secret)),
    SECRETS.map(lambda secret: (f"https://ci:{secret}@example.com", secret)),
    SECRETS.map(lambda local: (f"{local}@example.com", local)),
    st.integers(10**8, 10**9 - 1).map(lambda number: (f"+44 7{number}", str(number))),
)


def for_a_ticket():
    return Redactor(names=["Dana Whitfield", "Mark"], contacts=["+1 415 555 0142"])


@settings(max_examples=400)
@given(TEXTS)
def test_redacting_again_changes_nothing(text):
    for scrub in (redact, redact_code, for_a_ticket()):
        once = scrub(text)
        assert scrub(once) == once
    assert redact(once) == once


@given(TEXTS | st.text())
def test_lines_stay_where_they_are(text):
    for scrub in (redact, redact_code, for_a_ticket()):
        assert scrub(text).count("\n") == text.count("\n")


@given(PROSE, VALUES, PROSE)
def test_a_value_goes_from_any_prose_and_the_prose_stays(before, planted, after):
    written, value = planted
    clean = redact(f"{before}\n{written}\n{after}")
    assert value[:6] not in clean
    assert value[-6:] not in clean
    assert clean.startswith(f"{before}\n")
    assert clean.endswith(f"\n{after}")


@given(VALUES, st.data())
def test_invisible_characters_and_full_width_forms_hide_nothing(planted, data):
    written, _ = planted
    disguises = [lambda letter: letter, lambda letter: f"{letter}\u200b", lambda letter: chr(ord(letter) + 0xFEE0)]
    disguised = "".join(data.draw(st.sampled_from(disguises))(letter) if letter != " " else " " for letter in written)
    assert redact(disguised) == redact(written) != written


@given(SECRETS, SECRETS)
def test_a_placeholder_says_nothing_of_its_value(one, other):
    assert Redactor()(f"password={one}") == Redactor()(f"password={other}")


@given(st.integers(rules._CHUNK_BYTES - 60, rules._CHUNK_BYTES + 10), st.sampled_from(["\n", " ", "x"]))
def test_a_label_and_its_value_may_lie_in_different_stretches(length, filler):
    assert redact(filler * length + "\nPassword:\nhunter22\nbye").endswith("\nPassword:\n[secret]\nbye")


@given(st.uuids(), st.binary(min_size=20, max_size=20), st.datetimes(), st.tuples(*[st.integers(0, 99)] * 3))
def test_ids_times_and_versions_stay(uuid, sha, time, version):
    release = ".".join(map(str, version))
    for text in (str(uuid), uuid.hex, sha.hex(), time.isoformat(), str(time), f"app@{release}", f"v{release}"):
        assert redact(text) == redact_code(text) == text
        assert redact(f"at {text} in") == f"at {text} in"
