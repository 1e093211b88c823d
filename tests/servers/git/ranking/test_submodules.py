import pytest

from servers.git.schema import LocateFault
from tests.fakes.git_repo import GitRepo, git_server

MODULES = """[submodule "front"]\r
\tpath = public/front\r
\turl = git@git.example:acme/shop-web.git\r
[submodule "theme"]
\tpath = docs/theme
\turl = https://git.example/acme/manual-theme/
"""


@pytest.fixture
def shop(tmp_path):
    repo = GitRepo(tmp_path / "shop")
    repo.commit("Start", {".gitmodules": MODULES, "refund.py": "def refund_order(order):\n    return order.total\n"})
    return repo


@pytest.mark.parametrize(
    ("title", "named"),
    [
        ("The gallery flickers", ["public/front"]),
        ("refund_order in refund.py has the wrong total", []),
        ("refund_order in refund.py is called twice by public/front/main.js", ["public/front"]),
        ("refund_order in refund.py looks odd in manual-theme", ["docs/theme"]),
    ],
)
async def test_a_submodule_is_named_if_the_report_does_or_nothing_else_is_likely(shop, title, named):
    async with git_server(shop) as server:
        notes = (await server.call(LocateFault(title=title))).notes
    assert [path for path in ("public/front", "docs/theme") if path in "".join(notes)] == named


async def test_a_submodule_whose_clone_was_searched_is_not_named(shop, tmp_path):
    web = GitRepo(tmp_path / "shop-web")
    web.commit("Start", {"main.js": "function start() {}\n"})
    async with git_server(shop, web) as server:
        assert (await server.call(LocateFault(title="The gallery flickers"))).notes == []
