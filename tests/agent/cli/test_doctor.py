import pytest
from starlette.responses import JSONResponse

from tests.fakes.command import agent
from tests.fakes.loopback import serve


def states(ran):
    return dict(line.split()[:2] for line in ran.stdout.splitlines())


async def test_working_sources():
    ran = await agent("doctor", "--demo")
    assert ran.status == 0
    assert states(ran) == {"zendesk": "ok", "git": "ok", "sentry": "ok", "model": "off", "team": "ok"}


@pytest.mark.parametrize(
    ("text", "status", "said"),
    [
        ('intake_groups = ["support"]\n[[rules]]\nwhen = {}\ngroup = "Billing"', 0, "ok      1 rule.\n"),
        ('intake_groups = ["Suport"]', 2, "There is no group 'Suport'. The groups include: Billing, "),
        ('[[rules]]\nwhen = {}\ngroup = "Biling"', 2, "There is no group 'Biling'."),
        ("signatur = 1", 2, "Did you mean signature?"),
    ],
)
async def test_the_teams_file_is_checked_against_the_real_groups(tmp_path, text, status, said):
    (tmp_path / "team.toml").write_text(text)
    ran = await agent("doctor", "--demo", "--team", str(tmp_path / "team.toml"))
    assert ran.status == status
    assert said in ran.stdout


async def test_every_fault_is_listed_in_one_run():
    with serve(JSONResponse({"detail": "Invalid token"}, 401)) as url:
        env = {"SENTRY_URL": url, "SENTRY_ORG": "acme", "SENTRY_AUTH_TOKEN": "made-up-token"}
        rejected = await agent("doctor", env=env)
        both = await agent("doctor", env=env | {"ZENDESK_SUBDOMAIN": "acme"})
    assert (rejected.status, both.status) == (3, 2)
    assert states(both) == {"zendesk": "FAILED", "git": "off", "sentry": "FAILED", "model": "off"}
    assert all(name in both.stdout for name in ("ZENDESK_CLIENT_ID", "SENTRY_AUTH_TOKEN"))
    assert "made-up-token" not in both.stdout + both.stderr
