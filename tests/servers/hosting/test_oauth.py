import json
import time
from types import SimpleNamespace

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from servers.common.errors import ConfigError
from servers.common.settings import Settings
from servers.hosting.address import Address
from servers.hosting.http import http_app
from tests.fakes.loopback import serve

PUBLIC = "https://triage.example.com"
KEYS = {"RS256": rsa.generate_private_key(65537, 2048), "ES256": ec.generate_private_key(ec.SECP256R1())}
NOTE = {"ticket_id": 1, "note": "Triaged."}


@pytest.fixture(scope="module")
def issuer_server():
    state = SimpleNamespace()

    def keys(_):
        state.fetches += 1
        published = [
            json.loads(jwt.get_algorithm_by_name(name).to_jwk(KEYS[name].public_key())) | {"kid": name}
            for name in state.published
        ]
        return JSONResponse({"keys": published}, 200 if state.up else 503)

    def metadata(_):
        return JSONResponse({"issuer": state.url, "jwks_uri": f"{state.url}/keys"})

    routes = [Route("/realm/.well-known/openid-configuration", metadata), Route("/realm/keys", keys)]
    with serve(Starlette(routes=routes)) as url:
        state.url = f"{url}/realm"
        yield state


@pytest.fixture
def issuer(issuer_server):
    def token(algorithm="RS256", key=None, **claims):
        claims = {
            "iss": issuer_server.url,
            "aud": PUBLIC,
            "exp": time.time() + 600,
            "sub": "sam",
            "scope": "read",
        } | claims
        claims = {name: value for name, value in claims.items() if value is not None}
        signer = key or KEYS.get(algorithm)
        return jwt.encode(
            claims,
            signer and jwt.Key.load(signer, algorithm),
            algorithm,
            {"kid": algorithm if algorithm in KEYS else "RS256"},
        )

    env = {"TRIAGE_OAUTH_ISSUER": issuer_server.url}
    vars(issuer_server).update(fetches=0, published=["RS256"], up=True, token=token, env=env)
    return issuer_server


async def test_a_jwt_counts_only_if_every_check_holds(hosted, issuer):
    token = issuer.token
    expected = {
        token(): 200,
        token(aud=["other", f"{PUBLIC}/mcp"]): 200,
        token(scope=None, scp=["read"]): 200,
        "static-token-beside-oauth": 200,
        token(aud="https://other.example"): 401,
        token(aud=None): 401,
        token(iss="https://other.example"): 401,
        token(exp=time.time() - 30): 401,
        token(exp=None): 401,
        token(nbf=time.time() + 600): 401,
        token(key=rsa.generate_private_key(65537, 2048)): 401,
        token("HS256", key="k" * 32): 401,
        token("none"): 401,
        token("ES256"): 401,
        "not.a.jwt": 401,
        token(scope="openid reader"): 403,
    }
    env = issuer.env | {"TRIAGE_SERVER_TOKENS": "ci:read:static-token-beside-oauth"}
    async with hosted(env, public_url=PUBLIC) as server:
        assert [(await server.post(each)).status_code for each in expected] == list(expected.values())
    assert server.audit("caller")[0] == ("oauth:sam",)
    assert issuer.fetches <= 2


async def test_only_the_write_scope_writes(hosted, issuer):
    async with hosted(issuer.env, notes := [], public_url=PUBLIC) as server:
        for scope in ("read", "read write"):
            await server.post(issuer.token(scope=scope), "add_internal_note", NOTE | {"note": scope})
    assert notes == ["read write"]


@pytest.mark.parametrize(
    ("public", "by_role", "path"),
    [(PUBLIC, False, "/mcp"), (f"{PUBLIC}/mcp", False, "/mcp"), (PUBLIC, True, "/zendesk/mcp")],
)
async def test_a_refusal_leads_to_the_metadata(hosted, issuer, public, by_role, path):
    where = f"/.well-known/oauth-protected-resource{path}"
    async with hosted(issuer.env, public_url=public, by_role=by_role) as server:
        refusal = await server.post(None, path=path)
        metadata = (await server.http.get(server.url + where)).json()
        assert (await server.post(issuer.token(aud=public), path=path)).status_code == 200
    assert f'resource_metadata="{PUBLIC}{where}"' in refusal.headers["www-authenticate"]
    assert (metadata["resource"], metadata["authorization_servers"]) == (PUBLIC + path, [issuer.url])


async def test_keys_follow_the_issuer_through_an_outage_and_a_rotation(hosted, issuer, monkeypatch):
    monkeypatch.setattr("servers.hosting.oauth.REFETCH_SECONDS", 0)
    async with hosted(issuer.env, public_url=PUBLIC) as server:
        issuer.up = False
        assert (await server.post(issuer.token())).status_code == 503
        issuer.up = True
        assert (await server.post(issuer.token())).status_code == 200
        issuer.published = ["ES256"]
        assert (await server.post(issuer.token("ES256"))).status_code == 200
        assert (await server.post(issuer.token())).status_code == 401


async def test_known_keys_serve_for_a_while_when_the_issuer_is_down(hosted, issuer, monkeypatch):
    monkeypatch.setattr("servers.hosting.oauth.REFETCH_SECONDS", 0)
    monkeypatch.setattr("servers.hosting.oauth.KEY_SECONDS", 0)
    async with hosted(issuer.env, public_url=PUBLIC) as server:
        await server.post(issuer.token())
        issuer.up = False
        assert (await server.post(issuer.token())).status_code == 200
        monkeypatch.setattr("servers.hosting.oauth.STALE_KEY_SECONDS", 0)
        assert (await server.post(issuer.token())).status_code == 503
    assert server.audit("outcome") == [("ok",), ("ok",), ("unavailable",)]


@pytest.mark.parametrize(("notes", "scope"), [(None, "read"), ([], "read write")])
async def test_a_client_is_told_to_ask_for_the_write_scope_only_where_it_can_write(hosted, issuer, notes, scope):
    async with hosted(issuer.env, notes, public_url=PUBLIC) as server:
        assert f'scope="{scope}"' in (await server.post(None)).headers["www-authenticate"]


@pytest.mark.parametrize("public", [PUBLIC, f"{PUBLIC}/triage"])
async def test_the_metadata_gives_urls_exactly_as_configured(hosted, issuer, public):
    origin = issuer.url.removesuffix("/realm")
    async with hosted({"TRIAGE_OAUTH_ISSUER": origin}, public_url=public) as server:
        metadata = (await server.http.get(f"{server.url}/.well-known/oauth-protected-resource")).json()
    assert (metadata["resource"], metadata["authorization_servers"]) == (public, [origin])


def test_every_interface_is_no_audience(issuer):
    with pytest.raises(ConfigError, match="Give --public-url"):
        http_app({}, Settings(env=issuer.env), Address("0.0.0.0", 8000))


ENTRA = {"TRIAGE_OAUTH_ISSUER": "https://login.microsoftonline.com/made-up-tenant/v2.0"}
APP = {"TRIAGE_OAUTH_AUDIENCE": "made-up-app-id"}


async def test_entra_is_asked_for_scopes_under_the_servers_url(hosted):
    """No token is sent, so the issuer is never contacted."""
    scopes = [f"{PUBLIC}/mcp/read", f"{PUBLIC}/mcp/write"]
    async with hosted(ENTRA | APP, [], public_url=PUBLIC) as server:
        assert f'scope="{" ".join(scopes)}"' in (await server.post(None)).headers["www-authenticate"]
        metadata = await server.http.get(f"{server.url}/.well-known/oauth-protected-resource/mcp")
    assert metadata.json()["scopes_supported"] == scopes


def test_entra_needs_the_apps_id():
    with pytest.raises(ConfigError, match="Set TRIAGE_OAUTH_AUDIENCE"):
        http_app({}, Settings(env=ENTRA), Address("127.0.0.1", 8000, PUBLIC))


async def test_a_token_may_name_the_configured_audience(hosted, issuer):
    async with hosted(issuer.env | APP, public_url=PUBLIC) as server:
        for audience, status in (("made-up-app-id", 200), (PUBLIC, 200), ("another-app-id", 401)):
            assert (await server.post(issuer.token(aud=audience, scope=None, scp="read"))).status_code == status
