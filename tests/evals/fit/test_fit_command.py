import json

import pytest

from evals import cli
from servers.git.ranking.files.model import SIGNALS
from servers.git.ranking.weight_files import SHIPPED_FOLDER, configured_weights, shipped_weights
from tests.fakes.bug_cases import row, write_cases
from tests.fakes.git_repo import GitRepo, git_settings


@pytest.fixture
def fit(tmp_path):
    inputs = write_cases(tmp_path)
    return lambda *more: cli.run(["fit", *inputs, "--out", str(tmp_path / "out"), *map(str, more)])


def written(tmp_path):
    return configured_weights(git_settings(TRIAGE_WEIGHTS=str(tmp_path / "out")))


def change_cases(tmp_path, change):
    path = tmp_path / "cases.jsonl"
    path.write_text("\n".join(json.dumps(change(json.loads(line))) for line in path.read_text().splitlines()))


def test_it_writes_a_weight_for_each_signal_and_leaves_the_shipped_ones_alone(fit, tmp_path, capsys):
    shipped = shipped_weights()
    assert fit() == 0
    output = capsys.readouterr().out
    assert row(output, "acme/two")[:2] == ["2", "50.0"]
    for weights in (written(tmp_path), shipped):
        assert {model: list(named) for model, named in weights.files.items()} == SIGNALS
    assert written(tmp_path).files != shipped.files
    assert shipped_weights() == shipped
    assert written(tmp_path).commits == shipped.commits
    assert "Kept the shipped weights for fix" in output


def test_cases_with_fixes_also_fit_the_cause_and_the_fix(fit, tmp_path, monkeypatch):
    def with_fix(case):
        repo, path = GitRepo(tmp_path / case["repo"].replace("/", "__")), case["gold_files"][0]
        unfixed = repo.git("rev-parse", "HEAD")
        fixed = repo.commit(f"Fix {case['title']}", {path: ("  1", "  1 + 1")})
        fix = {"customer_rev": case["base_commit"], "head_fixed": fixed, "head_unfixed": unfixed}
        return case | {"introduced_by": [case["base_commit"]], "fix": fix | {"fix_commits": [fixed]}}

    change_cases(tmp_path, with_fix)
    for module in ("cause", "fix"):
        monkeypatch.setattr(f"evals.fit.{module}.FEWEST_CASES", 4)
    assert fit() == 0
    commits = written(tmp_path).commits
    assert [model for model, shipped in shipped_weights().commits.items() if commits[model] != shipped] == [
        "cause",
        "fix",
    ]
    assert commits["fix"]["threshold"] >= 0.5


def test_cases_that_name_no_function_keep_the_shipped_weights_for_functions(fit, tmp_path):
    change_cases(tmp_path, lambda case: case | {"gold_functions": None})
    assert fit() == 0
    assert written(tmp_path).files["part"] == shipped_weights().files["part"]


def test_cases_may_come_from_several_files(tmp_path, capsys):
    cases, clones = write_cases(tmp_path)
    first, *rest = (tmp_path / "cases.jsonl").read_text().splitlines()
    (tmp_path / "cases.jsonl").write_text(first)
    (tmp_path / "more.jsonl").write_text("\n".join(rest))
    assert cli.run(["fit", cases, str(tmp_path / "more.jsonl"), clones, "--out", str(tmp_path / "out")]) == 0
    assert row(capsys.readouterr().out, "all")[0] == str(1 + len(rest))


def test_only_the_named_models_are_fitted(fit, tmp_path):
    assert fit("--only", "fix") == 0
    assert written(tmp_path).files == shipped_weights().files


def test_a_list_of_ids_selects_the_cases(fit, tmp_path, capsys):
    (tmp_path / "ids.txt").write_text("\ufeffone: Cart total\r\ntwo: Cart total\r\n\r\n")
    assert fit("--ids", tmp_path / "ids.txt") == 0
    assert row(capsys.readouterr().out, "all")[:2] == ["2", "100.0"]

    (tmp_path / "ids.txt").write_text("one: Cart total\nthree\n")
    assert fit("--ids", tmp_path / "ids.txt") == 2
    assert "'three'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"gold_files": None}, "Line 1 of"),
        ({"gold_files": ["/srv/cart.py"]}, "gold_files"),
        ({"repo": "acme/one"}, "two repositories"),
        ({"base_commit": "f" * 40}, "has no revision"),
        ({"base_commit": "main"}, "full SHA"),
    ],
)
def test_unusable_cases_are_refused_with_the_cause(fit, tmp_path, capsys, change, message):
    change_cases(tmp_path, lambda case: case | change)
    assert fit() == 2
    assert message in capsys.readouterr().err


def test_it_refuses_to_write_into_the_package(fit, capsys):
    assert fit("--out", SHIPPED_FOLDER / "new") == 2
    assert "inside the installed package" in capsys.readouterr().err
