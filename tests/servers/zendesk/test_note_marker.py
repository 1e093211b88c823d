import pytest

from servers.common.errors import SourceError
from servers.zendesk.note_marker import NoteMarker, digests_of, is_due, marker_in


def complete(read_to, **findings):
    return NoteMarker(read_to, False, digests_of(findings))


def partial(read_to, **findings):
    return NoteMarker(read_to, True, digests_of(findings))


RELEASED = marker_in("Automated triage note\n\nText\n\ntriage-agent v1 complete note, read to comment 1")


@pytest.mark.parametrize(
    ("earlier", "new", "due"),
    [
        ([complete(1, fix="")], complete(2, fix=""), False),
        ([complete(1, fix="")], complete(1, fix="abc"), True),
        ([complete(1, fix="a"), complete(1, fix="b")], complete(1, fix="a"), True),
        ([complete(2, fix="a")], complete(1, fix="b"), False),
        ([complete(1, fix="")], complete(2, fix="", group="Billing"), False),
        ([complete(1, priority="high")], complete(2, priority=None), False),
        ([complete(1, priority="high"), complete(1, priority=None)], complete(2, priority="high"), False),
        ([complete(1, priority=None)], complete(2, priority="high"), True),
        ([RELEASED], complete(1, fix="abc"), False),
        ([RELEASED], complete(2, fix=""), True),
        ([complete(1, error="a")], partial(1, error="b"), False),
        ([complete(1, error="a", fix="x")], partial(2, error="a"), False),
        ([complete(1, error="a")], partial(2, error="b"), True),
        ([partial(1)], partial(2), False),
        ([partial(1)], partial(1, fix="abc"), True),
        ([partial(1)], complete(1, fix=""), True),
    ],
)
def test_when_a_note_is_due(earlier, new, due):
    assert is_due(new, [marker_in(str(each)) for each in earlier], [0, 1, 2]) == due


def test_the_largest_marker_can_be_read_back():
    marker = complete(2**62, **{letter * 20: "value" for letter in "abcdefghijklmnopqrst"})
    assert marker_in(f"{'text ' * 500}{marker}") == marker


def test_a_name_that_could_not_be_read_back_is_refused():
    with pytest.raises(SourceError, match="letters"):
        digests_of({"<b>": "x"})
