import io
import json
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from servers.common.errors import SourceError
from servers.common.text.strings import encodable
from servers.zendesk.backends.files import json_stream
from servers.zendesk.backends.files.json_stream import JsonStream


@given(st.lists(st.sampled_from(["a", "\\", "\n", '"', "é", "😀", "\ud83d ", " \ude00", "ud83d"])), st.integers(1, 30))
def test_text_survives_wherever_a_piece_ends(parts, size):
    text = "".join(parts)
    with patch.object(json_stream, "PIECE_CHARACTERS", size):
        values = list(JsonStream("a", io.StringIO(json.dumps([text, 7]))).values())
    assert values == [("item 1", encodable(text)), ("item 2", 7)]


@pytest.mark.parametrize("shape", ["[{}]", '{{"count": 1, "tickets": [{}]}}', '{{"users": [{}]}}'])
def test_a_list_is_given_before_its_end_is_read(shape):
    text = io.StringIO(shape.format(", ".join(['{"id": 1}'] * 100_000)))
    next(JsonStream("a", text).values())
    assert text.tell() <= json_stream.PIECE_CHARACTERS


def test_only_one_ticket_counts_against_the_limit(monkeypatch):
    monkeypatch.setattr(json_stream, "LARGEST_VALUE", 100)
    assert len(list(JsonStream("a", io.StringIO('{"id": 1}\n' * 50)).values())) == 50
    with pytest.raises(SourceError, match="over the limit"):
        list(JsonStream("a", io.StringIO(json.dumps({"id": 1, "subject": "a" * 100}))).values())


@pytest.mark.parametrize("bad", ['{"token": hunter2}', '{"hunter2', '{"id": %s}' % ("9" * 5000)], ids=range(3))
def test_a_message_names_the_line_and_quotes_nothing(bad):
    with pytest.raises(SourceError, match="line 2") as raised:
        list(JsonStream("a", io.StringIO("{}\n" + bad)).values())
    assert "hunter2" not in str(raised.value)
