import subprocess

import pytest

from servers.common.errors import ConfigError
from servers.demo.repository import CommitSpec, build_repository
from servers.demo.spec import demo_spec


def git(folder, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=folder, encoding="utf-8").strip()


def test_the_demo_has_the_same_shas_whatever_the_users_settings(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        for name, value in {
            "GIT_DIR": str(tmp_path / "other"),
            "GIT_DEFAULT_HASH": "sha256",
            "TZ": "Asia/Tokyo",
        }.items():
            patch.setenv(name, value)
        shas = build_repository(demo_spec().commits, tmp_path / "demo")
    assert shas["settlement-table"] == "5801c7c33800ffb188ae6b76f2ef85128006230c"
    assert shas["reformat"] in git(tmp_path / "demo", "show", "main:.git-blame-ignore-revs")
    assert git(tmp_path / "demo", "describe", "main").startswith("v4.18.1-2-")
    assert not (tmp_path / "other").exists()


def test_branches_links_and_odd_names(tmp_path):
    commits = [
        CommitSpec(message="One", write={'größe "1".py': "a = 1\n", "old": ""}, tag="v1"),
        CommitSpec(message="Two", delete=["old"], symlinks={"link": "../outside"}),
        CommitSpec(message="Backport", branch="stable", start="v1", edit=[{"path": "*.py", "old": "1", "new": "2"}]),
    ]
    build_repository(commits, tmp_path)
    assert git(tmp_path, "log", "--format=%s", "stable").split() == ["Backport", "One"]
    assert git(tmp_path, "show", 'stable:größe "1".py') == "a = 2"
    assert git(tmp_path, "ls-tree", "main", "link", "old").startswith("120000")


@pytest.mark.parametrize(
    "wrong", [{"edit": [{"path": "a", "old": "x", "new": "y"}]}, {"delete": ["a"]}, {"start": "v9"}]
)
def test_a_commit_that_cannot_be_made_is_named(tmp_path, wrong):
    with pytest.raises(ConfigError, match="Second"):
        build_repository([CommitSpec(message="First"), CommitSpec(message="Second", **wrong)], tmp_path)
