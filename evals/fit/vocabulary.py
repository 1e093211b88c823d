"""Makes redaction's list of common words and its table of letter pairs, from the even rows of bug reports."""

import argparse
import json
import math
import re
import string
import textwrap
from collections import Counter
from itertools import pairwise
from pathlib import Path

from servers.common.text.redact import vocabulary

FEWEST_REPORTS = 4  # a word in fewer reports may be somebody's user name, or a piece of a hash
MOST_WEIGHT = 20  # or a few words such as "the" would decide the table
_SYMBOLS = f" {string.ascii_lowercase}"
_WORD_IN_A_SENTENCE = re.compile(r"(?<=[a-z] )[a-z]{2,14}(?=[ ,]|\.\s)")
_WORD_IN_A_NAME = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
_MODULE = '''"""What words look like. Written by `python -m evals.fit.vocabulary`; do not edit."""

# The bits that a letter costs after another, as a hexadecimal digit. Rows and columns: a word's edge, then a to z.
PAIR_BITS = """
{pairs}
""".split()  # noqa: SIM905

COMMON_WORDS = """
{words}
""".split()  # noqa: SIM905
'''


def common_words(reports: list[str]) -> list[str]:
    """Only words written in lower case count, which leaves people's names out."""
    counts = Counter(word for report in reports for word in set(_WORD_IN_A_SENTENCE.findall(report)))
    return sorted(word for word, count in counts.items() if count >= FEWEST_REPORTS)


def pair_bits(reports: list[str]) -> list[str]:
    counts = Counter(word for report in reports for word in set(map(str.lower, _WORD_IN_A_NAME.findall(report))))
    pairs: Counter[tuple[str, str]] = Counter()
    for word, count in counts.items():
        if count >= FEWEST_REPORTS:
            for pair in pairwise(f" {word} "):
                pairs[pair] += min(count, MOST_WEIGHT)
    rows = []
    for first in _SYMBOLS:
        seen = [pairs[first, second] + 1 for second in _SYMBOLS]
        rows.append("".join(f"{min(12, round(math.log2(sum(seen) / count))):x}" for count in seen))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.fit.vocabulary", description=__doc__)
    parser.add_argument("reports", type=Path, nargs="+", help="JSON lines, each with a body")
    rows = [row for path in parser.parse_args().reports for row in path.read_bytes().splitlines()[::2]]
    reports = [json.loads(row)["body"] or "" for row in rows]
    words = textwrap.fill(" ".join(common_words(reports)), 120)
    Path(vocabulary.__file__).write_text(_MODULE.format(pairs="\n".join(pair_bits(reports)), words=words))


if __name__ == "__main__":
    main()
