"""Whole traces, clean and damaged.

written.jsonl is model-written and model-labelled. recorded.jsonl is the output of real runtimes, with its paths
changed, and is model-labelled too.
"""

import json
from pathlib import Path

import pytest

from servers.common.text.traces import parse_errors
from tests.servers.common.text.traces.damage import LOSSLESS, LOSSY

CASES = {
    case["id"]: case
    for name in ("written.jsonl", "recorded.jsonl")
    for case in map(json.loads, Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines())
}
# These have their damage already.
DAMAGED = {
    "python-11",
    "python-13",
    "python-14",
    "python-16",
    "python-17",
    "java-04",
    "java-05",
    "javascript-05",
    "php-03",
}
CLEAN = {name: case["text"] for name, case in CASES.items() if name not in DAMAGED}

# What cannot be read back. An entry that starts to pass fails the test, since the manual links to the list.
LOST = json.loads(Path(__file__).with_name("lost.json").read_text())


def brief(error):
    top = error.frames[0].model_dump() if error.frames else None
    return {"type": error.type, "message": error.message, "top_frame": top}


@pytest.mark.parametrize("name", CASES)
def test_type_message_and_innermost_frame(name):
    expected = dict(CASES[name]["expect"])
    root_cause = expected.pop("root_cause", expected)
    error, *others = parse_errors(CASES[name]["text"])
    assert brief(error) == expected
    assert brief(error.chain()[-1]) == root_cause
    assert [other.type for other in others] == (["ValueError"] if name == "python-group" else [])


@pytest.mark.parametrize("damage", LOSSLESS)
def test_damage_changes_nothing(damage):
    changed = [name for name, text in CLEAN.items() if parse_errors(LOSSLESS[damage](text)) != parse_errors(text)]
    assert changed == LOST.get(damage, [])


@pytest.mark.parametrize("damage", LOSSY)
def test_wrapping_keeps_each_type_and_innermost_frame(damage):
    def outline(text):
        return [(link.type, link.frames[:1]) for error in parse_errors(text)[:1] for link in error.chain()]

    changed = [name for name, text in CLEAN.items() if outline(LOSSY[damage](text)) != outline(text)]
    assert changed == LOST.get(damage, [])


@pytest.mark.parametrize("damage", ["mail wrap", "terminal wrap"])
@pytest.mark.parametrize(
    "name", ["python-chained", "java-caused", "node-cause", "ruby-cause", "php-previous", "dotnet-inner", "r-stop"]
)
def test_a_wrapped_message_is_whole_again(name, damage):
    assert parse_errors(LOSSY[damage](CLEAN[name])) == parse_errors(CLEAN[name])


def test_two_containers_failing_at_once_keep_their_own_frames():
    one, other = CLEAN["python-chained"], CLEAN["java-caused"]
    lines = sorted(
        (number, f"{name}  | {line}")
        for name, text in (("api-1", one), ("billing-1", other))
        for number, line in enumerate(text.splitlines())
    )
    assert parse_errors("\n".join(line for _, line in lines)) == parse_errors(one) + parse_errors(other)


def test_every_trace_is_found_in_one_long_log():
    quiet = "2026-03-04 06:10:02,120 INFO GET /health 200\n" * 300
    found = parse_errors(quiet.join(f"{text}\n" for text in CLEAN.values()))
    wanted = [error for text in CLEAN.values() for error in parse_errors(text)]
    assert [error.headline for error in wanted if error not in found] == []
