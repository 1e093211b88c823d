import pytest

from agent.connect.failure import CallFailed
from servers.git.schema import CheckEdits, FileEdit
from tests.fakes.git_repo import GitRepo, git_server
from tests.fakes.shop import TOKEN

APP = "def total(lines):\n    first = lines[0]\n    return first\n\n\ndef empty():\n    return []\n"
KEYED = f'TOKEN = "{TOKEN}"\nA = 1\nB = 2\nC = 3\n'


@pytest.fixture
def shop(tmp_path):
    repo = GitRepo(tmp_path / "shop")
    (repo.path / "link").symlink_to("src")
    files = {"src/app.py": APP, "keyed.py": KEYED, "a.js": "let a = f(1);\n", "a.json": "{}\n", ".env": "A=1\n"}
    repo.commit("Start", files | {".github/workflows/ci.yml": "on: push\n"}, tag="v1.0.0")
    return repo


async def checked(repo, *edits, rev=None):
    async with git_server(repo) as server:
        return await server.call(
            CheckEdits(rev=rev, edits=[FileEdit(path=p, old=old, new=new) for p, old, new in edits])
        )


def apply(repo, result):
    file = repo.path.parent / "fix.diff"
    file.write_bytes(result.exact_diff.encode())
    repo.git("apply", file)


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        ("a\nb\nc\n", "b\n", "", "a\nc\n"),
        ("a\nb", "b", "b\nc", "a\nb\nc"),
        ("a\nb", "b", "b\n", "a\nb\n"),
        ("a \r\nb\r\n\r\nc\r\n", "b\n", "x\ny\n", "a \r\nx\r\ny\r\n\r\nc\r\n"),
        ("\ufeffa\n\tb\nc…\n", "c…", "é", "\ufeffa\n\tb\né\n"),
        ("-- a\n++ b\n", "++ b", "@@ c", "-- a\n@@ c\n"),
        (KEYED, "B = 2", "B = 5", KEYED.replace("B = 2", "B = 5")),
    ],
)
async def test_git_applies_the_diff(shop, before, old, new, after):
    shop.commit("Add", {"a b é.txt": before})
    result = await checked(shop, ("a b é.txt", old, new))
    assert shop.git("status", "--porcelain") == ""
    assert TOKEN not in result.diff
    apply(shop, result)
    assert (shop.path / "a b é.txt").read_bytes() == after.encode()


async def test_edits_build_on_each_other_and_may_add_a_file(shop):
    edits = (
        ("src/app.py", "lines[0]", "one(lines)"),
        ("src/app.py", "one(", "sum("),
        ("tests/test_app.py", "", "x = 1\n"),
    )
    result = await checked(shop, *edits)
    assert result.checks == [
        "each edit matches once",
        "src/app.py parses",
        "tests/test_app.py parses",
        "applies at HEAD",
    ]
    apply(shop, result)
    assert (shop.path / "src/app.py").read_text() == APP.replace("lines[0]", "sum(lines)")
    assert (shop.path / "tests/test_app.py").read_text() == "x = 1\n"


@pytest.mark.parametrize(("later", "applies"), [(("[]", "()"), True), (("return first", "return 0"), False)])
async def test_head_is_tried_too(shop, later, applies):
    shop.commit("Later", {"src/app.py": later})
    result = await checked(shop, ("src/app.py", "lines[0]", "sum(lines)"), rev="v1.0.0")
    assert (result.checks[-1] == "applies at HEAD") == applies


@pytest.mark.parametrize(
    ("edit", "says"),
    [
        (("src/app.py", "missing", "x"), "not in src/app.py"),
        (("src/app.py", "return", "yield"), "more than once"),
        (("src/app.py", "    return first", "  return first"), "does not parse"),
        (("a.js", "f(1)", "f(1"), "does not parse: near line 1"),
        (("a.json", "{}", "{,}"), "does not parse"),
        (("new.yml", "", "a: [\n"), "does not parse"),
        (("src/app.py", "lines[0]", "lines[0]"), "change nothing"),
        (("src/app.py", "", "x = 1\n"), "in its place"),
        (("link/new.py", "", "x = 1\n"), "in its place"),
        (("link", "src", "/etc"), "is a link"),
        (("../out.py", "", "x = 1\n"), "not allowed"),
        ((".env", "A=1", "A=2"), "withheld"),
        ((".github/workflows/ci.yml", "push", "fork"), "configures CI"),
        (("sub/.GitLab-CI.yml", "", "a: 1\n"), "configures CI"),
        (("Jenkinsfile", "", "x\n"), "configures CI"),
        ((".git/hooks/pre-commit", "", "x\n"), "configures CI or Git"),
        (("keyed.py", "A = 1", "A = 2"), "beside a line with a redacted value"),
        (("keyed.py", TOKEN[:12], "x"), "not in keyed.py"),
        (("src/app.py", "lines[0]", f'"{TOKEN}"'), "holds a secret"),
        (("src/app.py", "lines[0]", '"\u202e"'), "invisible"),
    ],
)
async def test_a_wrong_or_forbidden_edit_is_refused_with_its_cause(shop, edit, says):
    with pytest.raises(CallFailed, match=says):
        await checked(shop, edit)
