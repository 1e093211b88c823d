"""Labelled bug reports over small real repositories, for the ranking benchmarks and for fitting."""

import json

from tests.fakes.git_repo import GitRepo


def write_cases(folder):
    """Two repositories of two cases each. One of the four is labelled with a file that its words do not suggest."""
    cases = []
    for name, second_answer in (("one", "mail.py"), ("two", "cart.py")):
        repo = GitRepo(folder / f"acme__{name}")
        sha = repo.commit("Start", {"cart.py": "def cart_total():\n  1\n", "mail.py": "def send_mail():\n  1\n"})
        repo.commit("The fix, which no run may see", {"later.py": "def cart_total(cart, total):\n  cart_total\n"})
        for title, path, function in (
            ("Cart total", "cart.py", "cart_total"),
            ("Send mail", second_answer, "send_mail"),
        ):
            case = {
                "id": f"{name}: {title}",
                "repo": f"acme/{name}",
                "language": "python",
                "base_commit": sha,
                "title": title,
            }
            cases.append(case | {"body": "", "gold_files": [path], "gold_functions": [f"{path}::{function}"]})
    (folder / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    return [str(folder / "cases.jsonl"), str(folder)]


def row(output, name):
    return next(line for line in output.splitlines() if line.startswith(f"{name}  "))[len(name) :].split()
