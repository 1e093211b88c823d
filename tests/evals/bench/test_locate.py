from evals.bench import locate
from tests.fakes.bug_cases import row, write_cases


def test_the_benchmark_scores_the_tool_beside_the_baseline(tmp_path, capsys):
    assert locate.main(write_cases(tmp_path)) == 0
    output = capsys.readouterr().out
    assert row(output, "all")[:6] == ["4", "75.0", "75.0", "75.0", "75.0", "75.0"]
    assert row(output, "all, by plain BM25")[:2] == ["4", "75.0"]
