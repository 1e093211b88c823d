import pytest

from evals.bench._fuzz_targets import TARGETS, FuzzTarget
from evals.bench.fuzz import FuzzCaps, fuzz
from tests.fakes import faulty_parsers


@pytest.mark.parametrize("name", TARGETS)
def test_a_short_run_finds_nothing(name):
    inputs = 4 if name == "pdf" else 150
    run = fuzz(TARGETS[name], 0, FuzzCaps(seconds=60), inputs=inputs)
    assert run.inputs == inputs
    assert [finding.what for finding in run.findings.values()] == []


@pytest.mark.parametrize(
    ("parse", "inputs", "found"),
    [
        (faulty_parsers.raises, 1, "IndexError at faulty_parsers.py"),
        (faulty_parsers.never_ends, 2, "over 0.2 s of CPU"),
        (faulty_parsers.takes_all_memory, 1, "MemoryError"),
    ],
)
def test_a_fault_is_found_and_the_run_goes_on(parse, inputs, found):
    run = fuzz(FuzzTarget(parse, [b"sample"]), 0, FuzzCaps(seconds=0.2), inputs=inputs)
    assert run.inputs == inputs
    assert [finding.what[: len(found)] for finding in run.findings.values()] == [found] * inputs


def test_quadratic_cost_is_found():
    run = fuzz(FuzzTarget(faulty_parsers.quadratic, [b"sample"]), 0, FuzzCaps(seconds=2), inputs=15)
    assert any(finding.what.startswith(("superlinear", "over 2 s")) for finding in run.findings.values())
