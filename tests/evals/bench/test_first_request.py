from evals.bench import first_request
from tests.fakes.bug_cases import row, write_cases


def test_it_scores_the_real_request(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("TRIAGE_CACHE_DIR", str(tmp_path / "cache"))
    arguments, listed = write_cases(tmp_path), tmp_path / "cases.jsonl"
    listed.write_text(listed.read_text().replace('"body": ""', '"body": "It crashes with an error every time."'))
    assert first_request.main(arguments) == 0
    cases, _, shown, size, _ = row(capsys.readouterr().out, "all")
    assert (cases, shown) == ("4", "75.0")
    assert 4_000 < int(size.replace(",", "")) < 7_500


def test_a_file_is_named_only_under_its_own_folder():
    lines = ["app/: cart.py (total), mail.py", "./: setup.py"]
    paths = ["app/cart.py", "app/mail.py", "setup.py", "cart.py", "app/art.py", "web/app/cart.py"]
    assert [first_request.is_mapped(path, lines) for path in paths] == [True] * 3 + [False] * 3
