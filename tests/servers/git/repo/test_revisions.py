import pytest

from agent.connect.failure import CallFailed
from servers.git.repo.releases import Releases
from servers.git.schema import LocateFault
from tests.fakes.git_repo import GitRepo, git_server


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    repo = GitRepo(tmp_path_factory.mktemp("revisions") / "shop")
    for tag in ("v3.11.0", "v4.17.0", "v4.18.0"):
        repo.commit(tag, {"app.py": f"version = '{tag}'\n"}, tag=tag)
    repo.git("switch", "-c", "stable")
    repo.commit("Patch", {"app.py": "patched = True\n"}, tag="v4.18.1")
    repo.git("switch", "main")
    repo.commit("Onward", {"app.py": "onward = True\n"})
    return repo


async def revisions(*repos, **arguments):
    async with git_server(*repos) as server:
        return (await server.call(LocateFault(title="It fails", **arguments))).revisions


@pytest.mark.parametrize(
    ("arguments", "rev", "chosen_by"),
    [
        ({"revs": ["v4.17.0"], "release": "4.18.0", "report": "v4.18.1"}, "v4.17.0", "caller"),
        ({"revs": ["shop=4.18"]}, "v4.18.0", "caller"),
        ({"revs": ["stable"]}, "v4.18.1", "caller"),
        ({"release": "shop@4.18.0+77", "report": "v4.17"}, "v4.18.0", "sentry"),
        ({"release": "com.example.app@4.18.1"}, "v4.18.1", "sentry"),
        ({"release": "shop@9.0.0", "report": "v4.17"}, "v4.17.0", "ticket"),
        ({"report": "We upgraded from 4.17 to 4.18.1-ee"}, "v4.18.1", "ticket"),
        ({"report": "Python 3.11, Chrome 4.17"}, "main", "default"),
        ({"release": "stable"}, "main", "default"),
    ],
)
async def test_the_choice_of_revision(shop, arguments, rev, chosen_by):
    [revision] = await revisions(shop, **arguments)
    assert (revision.sha, revision.chosen_by) == (shop.git("rev-parse", f"{rev}^{{commit}}"), chosen_by)
    assert revision.head_date == "2024-01-06"


@pytest.mark.parametrize(("device", "name"), [("a MacBook", "mac-7.1"), ("an iPad", "ios-7.1"), ("a desk", "HEAD")])
async def test_the_customers_device_chooses_among_an_apps_builds(tmp_path, device, name):
    app = GitRepo(tmp_path / "app")
    for tag in ("v1.0", "mac-7.1", "ios-7.1"):
        app.commit(tag, {"app.py": tag}, tag=tag)
    [revision] = await revisions(app, report=f"I have version 7.1. This happens each morning at {device}.")
    assert revision.name == name


async def test_with_no_version_the_revision_is_where_the_branch_stood_at_the_tickets_date(tmp_path):
    site = GitRepo(tmp_path / "site")
    deployed = site.commit("Start", {"app.py": "one"})
    site.git("switch", "-c", "work")
    site.commit("Not merged yet", {"work.py": "two"})
    site.git("switch", "main")
    site.step("merge", "--no-ff", "work", "-m", "Merge")
    [revision] = await revisions(site, opened="2024-01-03T18:00:00Z")
    assert (revision.sha, revision.chosen_by, revision.has_releases) == (deployed, "date", False)


async def test_a_sentry_release_may_be_a_commit(shop):
    sha = shop.git("rev-parse", "HEAD~2")
    for release in (sha, f"shop@{sha[:12]}", f"4.0-{sha[:8]}"):
        [revision] = await revisions(shop, release=release)
        assert (revision.sha, revision.name) == (sha, "v4.17.0")


async def test_a_branch_is_found_in_a_fresh_clone(shop, tmp_path):
    [revision] = await revisions(shop.clone(tmp_path / "ci"), revs=["stable"])
    assert revision.sha == shop.git("rev-parse", "stable")


async def test_with_several_repositories_each_has_its_own(shop):
    repos = (f"api={shop.path}", f"web={shop.path}")
    for arguments in ({"revs": ["web=v4.17.0"]}, {"release": "web@4.17.0"}, {"report": "web 4.17.0"}):
        assert [revision.name for revision in await revisions(*repos, **arguments)] == ["HEAD", "v4.17.0"]
    for revs, kind in ((["v4.17.0"], "invalid"), (["app=v4.17.0"], "not_found"), (["web=v9"], "not_found")):
        with pytest.raises(CallFailed) as caught:
            await revisions(*repos, revs=revs)
        assert caught.value.kind == kind


@pytest.mark.parametrize(
    ("tags", "name", "context", "tag"),
    [
        ("v4.18.0 v4.18.1 v4.1.8", "4.18", "", "v4.18.0"),
        ("4.18", "4.18.0", "", "4.18"),
        ("release/4.18 shop-4.19", "4.19", "", "shop-4.19"),
        ("REL_4_18_2", "4.18.2", "", "REL_4_18_2"),
        ("v2.0.0-rc.1 v2.0.0", "2.0rc1", "", "v2.0.0-rc.1"),
        ("v2.0.0-rc.1", "2.0", "", None),
        ("v4.18.0 v4.18.0-ee", "4.18.0", "on 4.18.0-ee", "v4.18.0-ee"),
        ("v4.18.0 v4.18.0-ee", "4.18.0", "", "v4.18.0"),
        ("v1.0.0 sdk-v2.0.0", "2.0", "", None),
        ("v1.0.0 @acme/sdk@2.0.0", "2.0", "using @acme/sdk", "@acme/sdk@2.0.0"),
        ("acme-1.0 acme-2.0", "2.0", "", "acme-2.0"),
        ("v2024.05.1", "2024.5.1", "", "v2024.05.1"),
        ("v41 v42", "42", "", "v42"),
    ],
)
def test_which_tag_a_version_means(tags, name, context, tag):
    release = Releases("shop", [(each, each, 0) for each in tags.split()]).named(name, context)
    assert (release and release.tag) == tag
