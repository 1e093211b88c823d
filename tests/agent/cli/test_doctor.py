from starlette.responses import JSONResponse

from tests.fakes.command import agent
from tests.fakes.loopback import serve


def states(ran):
    return dict(line.split()[:2] for line in ran.stdout.splitlines())


async def test_working_sources():
    ran = await agent("doctor", "--demo")
    assert (ran.status, states(ran)) == (0, {"zendesk": "ok", "git": "ok", "sentry": "ok", "model": "off"})


async def test_every_fault_is_listed_in_one_run():
    with serve(JSONResponse({"detail": "Invalid token"}, 401)) as url:
        env = {"SENTRY_URL": url, "SENTRY_ORG": "acme", "SENTRY_AUTH_TOKEN": "made-up-token"}
        rejected = await agent("doctor", env=env)
        both = await agent("doctor", env=env | {"ZENDESK_SUBDOMAIN": "acme"})
    assert (rejected.status, both.status) == (3, 2)
    assert states(both) == {"zendesk": "FAILED", "git": "off", "sentry": "FAILED", "model": "off"}
    assert all(name in both.stdout for name in ("ZENDESK_CLIENT_ID", "SENTRY_AUTH_TOKEN"))
    assert "made-up-token" not in both.stdout + both.stderr
