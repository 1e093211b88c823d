"""The Git rows of the threat model, through MCP."""

import base64
import hashlib

import pytest

from agent.connect.failure import CallFailed
from servers.common.withheld import is_withheld
from servers.git.schema import Blame, FindCommits, History, LocateFault, ReadFile, SearchCode, ShowCommit
from tests.fakes.git_repo import GitRepo, git_server

TOKEN = "ghp_" + "Zq8RkT3vNx7LpW2mYc5HdB9sFj4GuA6eKo1X"
KEY_LINES = [base64.b64encode(hashlib.sha384(bytes([n])).digest()).decode() for n in range(20)]
KEY = "\n".join(["-----BEGIN RSA PRIVATE" + " KEY-----", *KEY_LINES, "-----END RSA PRIVATE" + " KEY-----"])
BASIC_CALLS = [
    LocateFault(title="connect fails"),
    FindCommits(title="connect fails"),
    SearchCode(query="connect"),
    ReadFile(path="app.py"),
    Blame(path="app.py"),
    History(),
    ShowCommit(),
]

NOT_TEXT = ("opened", "regex", "context")


@pytest.fixture
def shop(tmp_path):
    repo = GitRepo(tmp_path / "shop")
    repo.commit("Start", {"app.py": "def connect():\n    return 1\n"}, tag="v1.0")
    repo.commit("Connect twice", {"app.py": ("1", "2")})
    return repo


async def outcome(server, call):
    try:
        return (await server.call(call)).to_json()
    except CallFailed as failure:
        return f"{failure.kind}: {failure}"


def disk(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


async def test_no_argument_becomes_an_option(shop, tmp_path):
    before = disk(tmp_path)
    async with git_server(shop) as server:
        for call in BASIC_CALLS:
            for name in type(call).model_fields.keys() - {"limit", "start", "end", "frames", "find_release", *NOT_TEXT}:
                for option in (f"--output={tmp_path}/made", "--all", "-Otouch"):
                    value = [option] if name in ("revs", "references", "also", "owners_of") else option
                    answer = await outcome(server, call.model_copy(update={name: value}))
                    if name in ("repo", "rev", "revs", "since", "path", "function", "owners_of"):
                        assert answer.startswith(("invalid", "not_found")), (call.tool, name)
                    else:  # free text, which is only ever looked for
                        assert answer.startswith("{"), (call.tool, name)
    assert disk(tmp_path) == before


async def test_no_path_leaves_the_repository_and_the_work_tree_is_never_read(shop, tmp_path):
    GitRepo(tmp_path / "shop-private").commit("Hide", {"notes.txt": "canary\n"})
    outside = tmp_path / "shop-private/notes.txt"
    (shop.path / "link").symlink_to(outside)
    (shop.path / "folder").symlink_to(outside.parent)
    shop.commit("Link")
    (shop.path / "untracked.txt").write_text("canary\n")
    (shop.path / "app.py").write_text("canary\n")
    paths = [str(outside), "../shop-private/notes.txt", "..\\shop-private\\notes.txt", "link", "folder/notes.txt"]
    paths += ["untracked.txt", "app.py", ".git/config", ":/", ":(top)../shop-private", "*", "app.py\nHEAD:link"]
    async with git_server(shop) as server:
        for path in paths:
            for call in (ReadFile(path=path), Blame(path=path), SearchCode(query="can", path=path), History(path=path)):
                answer = await outcome(server, call)
                assert "canary" not in answer and not answer.startswith("unavailable"), call
        for repo in (str(outside.parent), "../shop-private", "shop-private"):
            assert (await outcome(server, ReadFile(repo=repo, path="notes.txt"))).startswith("not_found")


async def test_a_secret_file_is_withheld_in_history_too(shop):
    added = shop.commit("Configure", {".env": "COLOUR=canary\n", "deploy/id_rsa": "canary\n", "app.py": ("2", "3")})
    renamed = shop.commit("Rename", {".env": None, "prod.env": "COLOUR=canary\n"})
    deleted = shop.commit("Remove", {"prod.env": None})
    blob = shop.git("rev-parse", f"{added}:.env")
    async with git_server(shop) as server:
        for path in (".env", "./.env", "deploy//id_rsa", "deploy\\id_rsa", ".env/"):
            for kind in (ReadFile, Blame, ShowCommit, History):
                assert (await outcome(server, kind(rev=added, path=path))).startswith("denied")
        calls = [ShowCommit(rev=rev) for rev in (added, renamed, deleted, blob, f"{added}:.env")]
        calls += [ShowCommit(rev=added, path=path) for path in ("deploy", ".e*", ".")]
        calls += [SearchCode(rev=added, query="canary"), LocateFault(title="COLOUR", revs=[added])]
        for call in calls:
            assert "canary" not in await outcome(server, call), call
        assert "+    return 3" in (await server.call(ShowCommit(rev=added))).diff


@pytest.mark.parametrize(
    "path",
    [".env.production", "a/.ENV", "tls/server.key", "id_ed25519", ".aws/config", "config/secrets.yml", "x.tfvars"],
)
def test_secret_files(path):
    assert is_withheld(path)


@pytest.mark.parametrize(
    "path", ["src/env.py", "auth/credentials.go", "secrets.py", "keys.ts", "id_rsa.pub", "src/environment.ts"]
)
def test_code_that_only_handles_secrets_is_not_withheld(path):
    assert not is_withheld(path)


async def test_a_search_cannot_guess_a_secret(shop):
    shop.commit(f"Use the token {TOKEN}", {"app.py": ("return 2", f'return "{TOKEN}"')})
    right, wrong = TOKEN[:12], TOKEN[:11] + "!"
    async with git_server(shop) as server:
        for ask in (lambda text: SearchCode(query=text, limit=1), lambda text: History(query=text, limit=1)):
            assert await outcome(server, ask(right)) == await outcome(server, ask(wrong)) == "{}"
        for rev in (f":/{right}", f"HEAD^{{/{right}}}"):
            assert (await outcome(server, History(rev=rev))).startswith("invalid")
        for call in BASIC_CALLS:
            assert TOKEN[4:12] not in await outcome(server, call)


async def test_no_part_of_a_key_inside_a_source_file_shows(shop):
    shop.commit("Embed", {"app.py": f'def connect():\n    return """\n{KEY}\n"""\n'})
    shop.commit("Rotate", {"app.py": (KEY_LINES[10], KEY_LINES[10][::-1])})
    calls = [ReadFile(path="app.py", start=9, end=12), Blame(path="app.py", start=9, end=12), ShowCommit()]
    async with git_server(shop) as server:
        for call in (*calls, SearchCode(query=KEY_LINES[8][:9]), LocateFault(title="connect fails")):
            answer = await outcome(server, call)
            assert answer.startswith("{")
            assert not any(line[10:30] in answer for line in KEY_LINES), call


async def test_a_secret_is_redacted_before_its_line_is_cut(shop):
    shop.commit("x" * 180 + f" {TOKEN}", {"app.py": "connect = " + "1" * 370 + f' "{TOKEN}"\n'})
    async with git_server(shop) as server:
        for call in BASIC_CALLS:
            assert TOKEN[4:10] not in await outcome(server, call)


async def test_a_repositorys_settings_run_nothing(shop, tmp_path):
    shop.commit("Attributes", {".gitattributes": "* diff=own filter=own\n", "app.py": ("2", "3")})
    signed = shop.git("cat-file", "commit", "HEAD").replace("\n\n", "\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n\n", 1)
    (tmp_path / "signed").write_text(signed)
    shop.git("update-ref", "HEAD", shop.git("hash-object", "-w", "-t", "commit", tmp_path / "signed"))
    marker, program = tmp_path / "marker", tmp_path / "hooks/reference-transaction"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\n: > {marker}\n")
    program.chmod(0o755)
    (shop.path / ".git/info").mkdir()
    (shop.path / ".git/info/attributes").write_text("* diff=own filter=own\n")
    keys = "diff.external diff.own.command diff.own.textconv filter.own.clean filter.own.smudge core.fsmonitor"
    for key in f"{keys} core.pager pager.log gpg.program".split():
        shop.git("config", key, program)
    for key, value in {"core.hooksPath": program.parent, "log.showSignature": 1, "blame.ignoreRevsFile": "no"}.items():
        shop.git("config", key, value)
    async with git_server(shop) as server:
        for call in (*BASIC_CALLS, History(path="app.py"), FindCommits(title="connect fails", revs=["v1.0"])):
            assert (await outcome(server, call)).startswith("{"), call
    assert not marker.exists()
    shop.git("show")
    assert marker.exists()


async def test_a_partial_clone_fetches_nothing(shop, tmp_path):
    shop.git("config", "uploadpack.allowFilter", "true")
    clone = GitRepo(shop.clone(tmp_path / "partial", "--filter=blob:none"))
    marker = tmp_path / "marker"
    clone.git("config", "remote.origin.uploadpack", f": > {marker}; git-upload-pack")
    async with git_server(clone) as server:
        assert "return 2" in await outcome(server, ReadFile(path="app.py"))
        for call in (ReadFile(path="app.py", rev="v1.0"), ShowCommit(), Blame(path="app.py")):
            assert "partial clone" in await outcome(server, call), call
    assert not marker.exists()
    clone.git("show")
    assert marker.exists()


@pytest.mark.parametrize("options", ["--filter=blob:none", "--filter=tree:0", "--filter=blob:none --bare"])
async def test_a_partial_clone_gives_the_right_answer_or_says_that_it_cannot(shop, tmp_path, options):
    shop.commit("Add a pool", {"db/pool.py": "def pool():\n    connect()\n", "CODEOWNERS": "* @old\n"}, tag="v1.1")
    shop.commit("Fix the pool", {"db/pool.py": ("connect()", "connect(1)"), "CODEOWNERS": "* @new\n"})
    shop.git("config", "uploadpack.allowFilter", "true")
    calls = [
        *BASIC_CALLS,
        LocateFault(title="pool fails", revs=["v1.1"]),
        FindCommits(title="pool fails", revs=["v1.1"]),
        SearchCode(query="connect", rev="v1.1"),
        ReadFile(path="db/pool.py", rev="v1.1"),
        ReadFile(path="absent.py"),
        History(path="db/pool.py"),
    ]
    async with git_server(shop.clone(tmp_path / "ci/shop", *options.split())) as server:
        assert "shop is a partial clone" in (await server.status()).detail
        answers = [await outcome(server, call) for call in calls]
    async with git_server(shop) as server:
        assert "partial" not in (await server.status()).detail
        for call, answer in zip(calls, answers, strict=True):
            assert "partial clone" in answer or answer == await outcome(server, call), call
    assert "--bare" in options or '"path":"app.py"' in answers[0]


async def test_the_status_names_each_repository_and_its_gaps(shop, tmp_path):
    async with git_server(shop, shop.clone(tmp_path / "ci", "--depth=1")) as server:
        detail = (await server.status()).detail
    assert "of 2024-01-03, latest release v1.0." in detail
    assert "ci is a shallow clone" in detail
