import pytest

from servers.git.ranking.owners import by_confidence
from servers.git.schema import LocateFault
from tests.fakes.git_repo import GitRepo, git_server

PATH = "app/[id]/refund.py"


@pytest.fixture
def shop(tmp_path):
    repo = GitRepo(tmp_path / "shop")
    repo.commit("Start", {PATH: "def refund_order(order):\n    return 1\n", "menu.py": "menu = []\n"}, tag="v1.0")
    return repo


async def owners(shop):
    async with git_server(shop) as server:
        return (await server.call(LocateFault(title="refund_order fails", revs=["v1.0"]))).owners


@pytest.mark.parametrize(
    ("place", "text", "expected"),
    [
        (".github/CODEOWNERS", "* @all\n/app/ @acme/billing @bo # not @cy\n*.js @web\n", ["@acme/billing", "@bo"]),
        ("CODEOWNERS", "\ufeff*.py\t@python\r\n", ["@python"]),
        ("docs/CODEOWNERS", "* @all\n/app/[id]/ @routes\n/app/* @shallow\n", ["@routes"]),
        (".gitlab/CODEOWNERS", "[Back end][2] @back\n*.py\n^[Money]\n**/refund.py @money\n", ["@back", "@money"]),
        ("CODEOWNERS", "* ada@example.com\n", ["Ada Example"]),
        ("CODEOWNERS", "* @all\n/app/\n", ["Ada Example"]),
    ],
)
async def test_todays_codeowners_decide(shop, place, text, expected):
    shop.commit("Name owners", {place: text}, author="Cy Example")
    assert await owners(shop) == expected


async def test_otherwise_recent_authors_who_are_people(shop):
    shop.time += 3 * 365 * 86_400
    for number, author in enumerate(["Bo Example", "Cy Example", "Bo Example", "dependabot[bot]"], 1):
        shop.commit("Change", {PATH: (str(number), str(number + 1))}, author=author)
    assert await owners(shop) == ["Bo Example", "Cy Example"]


def test_the_owner_of_most_of_an_areas_confidence_comes_first():
    assert by_confidence([(["@mail"], 0.25), (["@web", "@ada"], 0.2), (["@web"], 0.1)]) == ["@web", "@mail", "@ada"]
