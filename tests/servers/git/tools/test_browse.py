import re

import pytest

from agent.connect.failure import CallFailed
from servers.git.schema import Blame, History, ReadFile, SearchCode, ShowCommit
from tests.fakes.git_repo import GitRepo, git_server
from tests.fakes.shop import TOKEN


@pytest.fixture
def shop(tmp_path):
    repo = GitRepo(tmp_path / "shop")
    repo.first = repo.commit("Start", {"src/app.py": "one = 1\ntwo = 2\nthree = 3\n"}, tag="v1.0.0")
    repo.second = repo.commit("Double two\n\nIt was too small.", {"src/app.py": ("= 2", "= 4")}, author="Bo Example")
    return repo


async def ask(call, *repos):
    async with git_server(*repos) as server:
        return await server.call(call)


async def test_a_range_of_lines_at_a_version(shop):
    lines = await ask(ReadFile(path="./src/app.py", rev="1.0", start=2, end=2), shop)
    assert (lines.sha, lines.total_lines, lines.code.text, lines.more) == (shop.first, 3, "two = 2", None)


async def test_following_more_reads_a_whole_file(shop):
    text = "\n".join(f"line {number} {'x' * (number % 150)}" for number in range(1000))
    shop.commit("Long", {"long.txt": text})
    parts, start = [], 1
    async with git_server(shop) as server:
        while start:
            page = await server.call(ReadFile(path="long.txt", start=start))
            parts.append(page.code.text)
            start = page.more and int(re.search(r"start=(\d+)", page.more)[1])
    assert len(parts) > 3
    assert "\n".join(parts) == text


async def test_lines_are_numbered_as_git_numbers_them(shop):
    shop.commit("Windows", {"win.py": b"\xef\xbb\xbfa = 1\r\n\x0c\r\ncaf\xe9 = 2\r\n"})
    assert (await ask(ReadFile(path="win.py"), shop)).code.text == "a = 1\n\ncaf\ufffd = 2"
    assert (await ask(SearchCode(query="caf"), shop)).matches[0].line == 3


@pytest.mark.parametrize("name", ["a b.py", "é 日本.py", 'q"uote.py', "tab\t.py", "[id].tsx", ":colon.py", "a/-b.py"])
async def test_every_tool_takes_an_unusual_file_name(shop, name):
    sha = shop.commit("Odd", {name: "needle = 1\n"})
    async with git_server(shop) as server:
        assert (await server.call(SearchCode(query="needle", path=name))).matches[0].path == name
        assert (await server.call(Blame(path=name))).commits[0].sha == sha
        assert (await server.call(History(path=name))).commits[0].sha == sha
        shown = await server.call(ShowCommit(path=name))
    assert (shown.files, shown.diff.splitlines()[-1]) == ([name], "+needle = 1")


@pytest.mark.parametrize(
    ("call", "kind", "says"),
    [
        (ReadFile(path="app.py"), "not_found", "Try: src/app.py"),
        (ReadFile(path="src"), "invalid", "It holds: app.py"),
        (ReadFile(path="logo.png"), "invalid", "binary"),
        (ReadFile(path="src/app.py", start=9), "invalid", "3 lines"),
        (Blame(path="src/app.py", start=3, end=2), "invalid", "3 lines"),
        (History(rev="v9.9"), "not_found", "no revision 'v9.9'"),
        (History(repo="web"), "not_found", "There are: shop"),
        (ReadFile(path="src/app.py", function="four"), "not_found", "defines no four"),
        (SearchCode(query="(?<=a)b", regex=True), "invalid", "not RE2 syntax"),
        (SearchCode(query=" "), "invalid", "empty"),
        (SearchCode(query="a\nb"), "invalid", "one line"),
    ],
)
async def test_a_wrong_call_says_how_to_put_it_right(shop, call, kind, says):
    shop.commit("Logo", {"logo.png": b"\x89PNG\0"})
    with pytest.raises(CallFailed, match=says) as caught:
        await ask(call, shop)
    assert caught.value.kind == kind


async def test_search_is_plain_text_in_every_repository(shop, tmp_path):
    web = GitRepo(tmp_path / "web")
    web.commit("Start", {"run.sh": "run --Two (.*)\necho ÉTÉ\n"})
    found = await ask(SearchCode(query="TWO"), shop, web)
    assert [(match.repo, match.path, match.line) for match in found.matches] == [
        ("shop", "src/app.py", 2),
        ("web", "run.sh", 1),
    ]
    for query in ("--two (.*)", "été"):
        assert len((await ask(SearchCode(query=query), shop, web)).matches) == 1
    assert (await ask(SearchCode(query="two", limit=1), shop, web)).more


async def test_blame_groups_lines_by_commit(shop):
    blamed = await ask(Blame(path="src/app.py"), shop)
    assert [(run.sha, run.code.start) for run in blamed.lines] == [
        (shop.first[:12], 1),
        (shop.second[:12], 2),
        (shop.first[:12], 3),
    ]
    assert [commit.author for commit in blamed.commits] == ["Ada Example", "Bo Example"]


async def test_a_shallow_clones_boundary_is_not_blamed_or_shown_as_adding_everything(shop, tmp_path):
    async with git_server(shop.clone(tmp_path / "ci", "--depth=1")) as server:
        blamed, shown, listed = [
            await server.call(call) for call in (Blame(path="src/app.py"), ShowCommit(), History())
        ]
    assert (blamed.commits, shown.diff) == ([], "")
    assert all("--unshallow" in each.more for each in (blamed, shown, listed))


async def test_history_filters_pages_and_follows_a_rename(shop):
    text = (shop.path / "src/app.py").read_text()
    moved = shop.commit("Move", {"src/app.py": None, "lib/main.py": text})
    shop.commit("Other", {"other.txt": "x"})
    async with git_server(shop) as server:

        async def shas(**arguments):
            return [commit.sha for commit in (await server.call(History(**arguments))).commits]

        assert await shas(path="lib/main.py") == [moved, shop.second, shop.first]
        assert await shas(path="src", since="v1.0.0") == [moved, shop.second]
        assert await shas(query="TOO SMALL") == [shop.second]
        assert await shas(rev="v1.0.0", since="HEAD") == []
        assert f"rev={moved[:12]}" in (await server.call(History(limit=1))).more


async def test_a_commit_is_shown_with_its_diff_and_release(shop):
    shop.commit("Release", tag="v1.1.0")
    shown = await ask(ShowCommit(rev=shop.second[:8], find_release=True), shop)
    assert (shown.subject, shown.body, shown.release) == ("Double two", "It was too small.", "v1.1.0")
    assert shown.diff == "--- a/src/app.py\n+++ b/src/app.py\n@@ -1,3 +1,3 @@\n one = 1\n-two = 2\n+two = 4\n three = 3"
    assert (await ask(ShowCommit(), shop)).files == []


async def test_a_merge_shows_what_it_brought(shop):
    shop.git("switch", "-c", "side", "v1.0.0")
    shop.commit("Side", {"side.py": "side = 1\n"})
    shop.git("switch", "main")
    shop.step("merge", "side", "-m", "Merge")
    assert (await ask(ShowCommit(), shop)).files == ["side.py"]
    assert [commit.sha for commit in (await ask(History(), shop)).commits] == shop.git("rev-list", "HEAD").split()


async def test_a_large_commit_is_cut_and_says_so(shop):
    shop.commit("Big", {f"f{number:03}.py": f"value = {number}\n" * 50 for number in range(150)})
    shown = await ask(ShowCommit(), shop)
    assert len(shown.diff) <= 12_000
    assert "100 of 150 files" in shown.more and "Give a path" in shown.more


CART = "class Cart:\n    def total(self):\n        return self.net + self.tax\n\n    def empty(self):\n        pass\n"


async def test_search_takes_a_pattern_and_gives_the_function_and_its_lines_with_tests_last(shop):
    shop.commit("Cart", {"a/tests/test_cart.py": "net + tax\n", "z/cart.py": CART, "z/cart.js": "net + tax\r\n"})
    found = await ask(SearchCode(query=r"NET \+ \S*tax$", regex=True, context=1), shop)
    assert [match.path for match in found.matches] == ["z/cart.js", "z/cart.py", "a/tests/test_cart.py"]
    assert (found.matches[1].function, found.matches[1].code.start) == ("Cart.total", 2)
    assert found.matches[1].code.text == "    def total(self):\n        return self.net + self.tax\n"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("*.js", ["web/[id].js", "web/lib/cart.js"]),
        ("web/**/*.js", ["web/[id].js", "web/lib/cart.js"]),
        ("*CART*", ["cart/view.py", "web/lib/cart.js"]),
        ("cart.js", ["web/lib/cart.js"]),
        ("[id].js", ["web/[id].js"]),
        ("web/lib", ["web/lib/cart.js"]),
        ("*env*", []),
    ],
)
async def test_a_path_pattern_lists_files_and_filters_a_search(shop, path, expected):
    shop.commit("More", dict.fromkeys(["cart/view.py", "web/[id].js", "web/lib/cart.js", ".env"], "needle\n"))
    assert [file.path for file in (await ask(SearchCode(path=path), shop)).files] == expected
    assert [match.path for match in (await ask(SearchCode(query="needle", path=path), shop)).matches] == expected


@pytest.mark.parametrize("rest", [r"\[secret\]", r'"$', r"^other$", r"\Aother", r"(?-m)^other", r"[\s\S]*|other"])
async def test_a_regular_expression_cannot_guess_a_secret(shop, rest):
    shop.commit("Key", {"key.py": f'token = "{TOKEN}"\r\nother\r\n'})
    joint = "" if rest.startswith("[") else "|"
    right, wrong = [
        await ask(SearchCode(query=guess + joint + rest, regex=True), shop) for guess in (TOKEN[:12], TOKEN[:11] + "!")
    ]
    assert right == wrong


async def test_functions_and_ranges_of_several_files_in_one_call(shop):
    shop.commit("Cart", {"cart.py": CART, "long.txt": "a line\n" * 9000})
    also = ["cart.py::Cart#empty", "src/app.py:2-3", "long.txt", "gone.py", ".env", "cart.py::tax"]
    read = await ask(ReadFile(path="cart.py", function="total()", also=also), shop)
    assert read.code.text == "    def total(self):\n        return self.net + self.tax"
    assert [(each.path, each.code.start) for each in read.also] == [("cart.py", 5), ("src/app.py", 2), ("long.txt", 1)]
    assert 19_000 < sum(len(each.code.text) for each in (read, *read.also)) <= 20_000
    for said in ("rest of long.txt", "no file gone.py", ".env is withheld", "It has: Cart, total, empty"):
        assert said in read.more


async def test_catalogues_come_after_code_and_before_tests(shop):
    paths = ["web/cart.js", "locales/de.json", "tests/test_cart.py"]
    shop.commit("More", dict.fromkeys(paths, '"haystack"\n'))
    assert [match.path for match in (await ask(SearchCode(query="haystack"), shop)).matches] == paths
