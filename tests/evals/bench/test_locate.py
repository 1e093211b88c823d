import json

import numpy as np
import pytest

from evals.bench import locate, refit
from evals.bench._fitting import fit_choice
from servers.git.ranking.files.model import SIGNALS, WEIGHTS_FILE
from tests.fakes.git_repo import GitRepo


@pytest.fixture
def data(tmp_path):
    """Two repositories of two cases each. One of the four is labelled with a file that its words do not suggest."""
    cases = []
    for name, second_answer in (("one", "mail.py"), ("two", "cart.py")):
        repo = GitRepo(tmp_path / f"acme__{name}")
        sha = repo.commit("Start", {"cart.py": "def cart_total():\n  1\n", "mail.py": "def send_mail():\n  1\n"})
        repo.commit("The fix, which no run may see", {"later.py": "def cart_total(cart, total):\n  cart_total\n"})
        for title, path, function in (
            ("Cart total", "cart.py", "cart_total"),
            ("Send mail", second_answer, "send_mail"),
        ):
            case = {"id": title, "repo": f"acme/{name}", "language": "python", "base_commit": sha, "title": title}
            cases.append(case | {"body": "", "gold_files": [path], "gold_functions": [f"{path}::{function}"]})
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    return [str(tmp_path / "cases.jsonl"), str(tmp_path)]


def row(output, name):
    return next(line for line in output.splitlines() if line.startswith(f"{name}  "))[len(name) :].split()


def test_the_benchmark_scores_the_tool_beside_the_baseline(data, capsys):
    assert locate.main(data) == 0
    output = capsys.readouterr().out
    assert row(output, "all") == ["4", "75.0", "75.0", "75.0", "75.0"]
    assert row(output, "all, by plain BM25")[:2] == ["4", "75.0"]


def test_a_refit_writes_a_weight_for_each_signal_as_the_product_has(data, tmp_path, capsys):
    assert refit.main([*data, "--out", str(tmp_path / "weights.json")]) == 0
    assert row(capsys.readouterr().out, "acme/two")[:2] == ["2", "50.0"]
    for path in (tmp_path / "weights.json", WEIGHTS_FILE):
        assert {model: list(weights) for model, weights in json.loads(path.read_text()).items()} == SIGNALS


def test_only_a_signed_weight_may_go_below_zero():
    cases = [(np.array([[1, 0, 0], [0, 1, 1]]), np.array([True, False]))] * 5
    helps, held, signed = fit_choice(cases, signed=np.array([False, False, True]))
    assert helps > 0 == held > signed
