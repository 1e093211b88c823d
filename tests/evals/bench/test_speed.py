import json

import pytest

from evals.bench import _workloads as workloads
from evals.bench._processes import Installation


def test_watch_is_timed_until_every_waiting_ticket_has_its_note(tmp_path):
    [timed] = workloads.watch(Installation(tmp_path), 3).values()
    reports = [json.loads(line) for line in timed.stdout.splitlines()]
    assert sorted((each["ticket"]["id"], each["note"]) for each in reports) == [(id, "posted") for id in "234"]


def test_a_command_that_fails_ends_the_benchmark_with_its_message(tmp_path):
    with pytest.raises(SystemExit, match=r"(?s)ended with 2.*error: "):
        Installation(tmp_path).triage()
