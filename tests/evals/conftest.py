import json
import textwrap

import pytest

from evals.cli import run


@pytest.fixture
def folder(tmp_path):
    """Writes cases, each given as name=YAML, and returns their folder."""

    def write(**cases):
        (tmp_path / "cases").mkdir(exist_ok=True)
        for name, text in cases.items():
            (tmp_path / "cases" / f"{name}.yaml").write_text(textwrap.dedent(text), encoding="utf-8")
        return tmp_path / "cases"

    return write


@pytest.fixture
def evals(tmp_path):
    """Runs the command line, and returns its exit status and each case's result by name and mode."""

    def command(*arguments):
        status = run(["run", "--out", str(tmp_path / "out"), *map(str, arguments)])
        written = tmp_path / "out" / "results.json"
        cases = json.loads(written.read_bytes())["cases"] if written.exists() else []
        return status, {(case["id"], case["mode"]): case for case in cases}

    return command
