import re

from evals.bench import digest


def test_every_error_of_every_made_up_log_is_counted(capsys):
    assert digest.main(["--megabytes", "0.1", "--bundle-megabytes", "1"]) == 0
    counts = re.findall(r"([\d,]+) of ([1-9][\d,]*)(?: errors|\n)", capsys.readouterr().out)
    assert len(counts) == len(digest.STYLES) + 2
    assert all(counted == planted for counted, planted in counts)
