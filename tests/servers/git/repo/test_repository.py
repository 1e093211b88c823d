import asyncio
import os
import shutil
import subprocess
import sys

import pytest

from agent.connect.failure import CallFailed
from servers.common.concurrency import together
from servers.common.errors import ConfigError
from servers.git.repo.repository import GitRepository
from servers.git.schema import History, ReadFile
from servers.git.server import service
from tests.fakes.git_repo import GitRepo, git_server, git_settings


@pytest.fixture
def shop(tmp_path):
    repo = GitRepo(tmp_path / "shop")
    repo.commit("Start", {"src/app.py": "print(1)\n"})
    return repo


def refusal(*repos, **env):
    with pytest.raises(ConfigError) as caught:
        service(git_settings(*repos, **env))
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_no_repository_means_no_server():
    assert service(git_settings()) is None


def test_each_wrong_setting_names_its_cause(shop, tmp_path):
    (tmp_path / "plain").mkdir()
    assert "not a folder" in refusal(tmp_path / "absent")
    assert "not a Git repository" in refusal(tmp_path / "plain")
    assert refusal(shop.path / "src").endswith(f"Give its top folder: {shop.path}")
    assert "no commits" in refusal(GitRepo(tmp_path / "empty"))
    assert "both named shop" in refusal(shop, shop.clone(tmp_path / "other/shop"))
    assert "git program was not found" in refusal(shop, PATH=str(tmp_path))
    assert "TRIAGE_REPOS is empty" in refusal(TRIAGE_REPOS="")
    assert "path is empty" in refusal("shop=")
    assert "hunter2" not in refusal("https://me:hunter2@example.com/shop.git")
    (shop.path / ".git/HEAD").write_text("rubbish")
    assert "cannot read" in refusal(shop)


def test_repositories_are_named_as_people_type_them(shop, tmp_path):
    shop.clone(tmp_path / "api.git", "--bare")
    shop.clone(tmp_path / "a=b")
    listed = f" {shop.path}/ , web=~/shop,{tmp_path}/api.git,{tmp_path}/a=b,"
    instructions = service(git_settings(TRIAGE_REPOS=listed, HOME=str(tmp_path))).instructions
    assert "shop, web, api, a-b." in instructions


async def test_bare_clones_and_linked_work_trees_are_read(shop, tmp_path):
    shop.git("worktree", "add", "--detach", tmp_path / "linked")
    for path in (shop.clone(tmp_path / "bare.git", "--bare"), tmp_path / "linked", shop.path / ".git"):
        async with git_server(path) as server:
            assert (await server.call(ReadFile(path="src/app.py"))).code.text == "print(1)"


async def test_a_repository_that_another_user_owns_is_read(shop, tmp_path):
    wrapper = tmp_path / "bin/git"
    wrapper.parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec {shutil.which("git")} "$@"\n')
    wrapper.chmod(0o755)
    plain = subprocess.run([wrapper, "log"], cwd=shop.path, env={"HOME": str(tmp_path)}, capture_output=True, text=True)
    if plain.returncode == 0:
        pytest.skip("Git checks a repository's owner only since 2.35.2")
    assert "safe.directory" in plain.stderr
    repo = GitRepository("shop", shop.path, {"PATH": str(wrapper.parent)})
    assert [entry.path for entry in await repo.tree(await repo.resolve("HEAD"))] == ["src/app.py"]
    await repo.close()


async def test_git_sees_none_of_the_servers_environment(shop, tmp_path):
    wrapper = tmp_path / "bin/git"
    wrapper.parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\nexport -p > {tmp_path}/seen\nexec {shutil.which("git")} "$@"\n')
    wrapper.chmod(0o755)
    service(git_settings(shop, PATH=str(wrapper.parent), SENTRY_AUTH_TOKEN="canary", GIT_DIR="/canary"))
    assert "canary" not in (tmp_path / "seen").read_text()


@pytest.fixture
def started(monkeypatch):
    processes = []
    start = asyncio.create_subprocess_exec

    async def record(*args, **options):
        processes.append(await start(*args, **options))
        return processes[-1]

    monkeypatch.setattr(asyncio, "create_subprocess_exec", record)
    return processes


async def test_no_process_outlives_the_server(shop, started):
    async with git_server(shop) as server:
        await server.call(History())
        assert any(process.returncode is None for process in started)
    assert all(process.returncode is not None for process in started)


async def test_a_cancelled_call_ends_its_process_and_the_next_call_works(shop, started):
    repo = GitRepository("shop", shop.path, os.environ)
    for call in (lambda: repo.resolve("HEAD"), lambda: repo.run("log")):
        count = len(started)
        task = asyncio.create_task(call())
        while len(started) == count:
            await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
        assert task.cancelled()
        assert started[-1].returncode is not None
    assert await repo.resolve("HEAD") == shop.git("rev-parse", "HEAD")
    await repo.close()


async def test_work_that_fails_or_is_cancelled_at_any_moment_leaves_no_process(shop, started):
    repo = GitRepository("shop", shop.path, os.environ)
    sha = shop.git("rev-parse", "HEAD")

    async def fail_after(steps):
        for _ in range(steps):
            await asyncio.sleep(0)
        raise KeyError

    for steps in (*range(8), 30, 300):
        with pytest.raises(KeyError):
            await together(repo.run("log"), repo.resolve("HEAD"), repo.diff_tree([sha], [], 1000), fail_after(steps))
        assert (await repo.diff_tree([sha, sha], [], 1000)).count(b"+print(1)\n") == 2
        await repo.close()
        assert all(process.returncode is not None for process in started)


def test_an_event_loop_that_shuts_down_while_git_starts_still_ends(shop):
    script = f"""
import asyncio, os, pathlib
from servers.git.repo import repository

async def leave_running():
    return asyncio.create_task(repo.run("log"))

repo = repository.GitRepository("shop", pathlib.Path({str(shop.path)!r}), os.environ)
repository.START_SECONDS = 0.2
print(asyncio.run(leave_running()).done())
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60).stdout == "True\n"


async def test_many_blobs_come_back_in_order(shop):
    shop.commit("Many", {f"many/{number:03}.txt": f"{number}\n" * number * 100 for number in range(100)})
    repo = GitRepository("shop", shop.path, os.environ)
    entries = (await repo.tree(await repo.resolve("HEAD")))[:100]
    assert await repo.read_blobs([entry.oid for entry in entries]) == [b"%d\n" % n * n * 100 for n in range(100)]
    await repo.close()


async def test_a_repository_that_disappears_is_unavailable_and_not_an_unknown_revision(shop):
    async with git_server(shop) as server:
        await server.call(History())
        shutil.rmtree(shop.path)
        with pytest.raises(CallFailed) as caught:
            await server.call(History())
    assert caught.value.kind == "unavailable"


async def test_a_signal_to_our_process_group_does_not_reach_git(shop, tmp_path):
    repo = GitRepository("shop", tmp_path / "shop", os.environ)
    async with repo._process("cat-file", "--batch") as process:
        assert os.getpgid(process.pid) != os.getpgrp()
