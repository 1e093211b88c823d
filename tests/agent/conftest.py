import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass

import pytest

from servers.demo.world import World
from tests.fakes import shop as world
from tests.fakes.command import command
from tests.fakes.loopback import serve
from tests.fakes.models import FakeModel


@dataclass
class Shop:
    env: dict
    model: FakeModel
    shas: dict
    url: str
    provider: str = "anthropic"

    async def triage(self, *script, ticket=1, flags=()):
        self.model.play(*script)
        return await command(self.env, "triage", ticket, "--model", self.provider, "--format", "json", *flags)

    @property
    def notes(self):
        with closing(sqlite3.connect(self.env["TRIAGE_TICKETS_DB"])) as database:
            return database.execute("SELECT ticket_id, body FROM notes").fetchall()

    async def rules(self, ticket=1):
        return (await command(self.env, "triage", ticket, "--format", "json")).json

    async def ask(self, prompt, *script, flags=("--format", "json")):
        self.model.play(*script)
        return await command(self.env, "ask", prompt, "--model", self.provider, *flags)


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    folder = World(tmp_path_factory.mktemp("shop"))
    return folder, world.story().build(folder)


@pytest.fixture(scope="session")
def endpoint():
    model = FakeModel()
    with serve(model) as url:
        yield model, url


@pytest.fixture
def shop(built, endpoint, shared_cache, tmp_path, monkeypatch):
    (folder, shas), (model, url) = built, endpoint
    monkeypatch.setattr("agent.model.providers.client.FIRST_WAIT_SECONDS", 0)
    monkeypatch.setattr("agent.model.providers.endpoint.HOSTED", {"anthropic": url, "openai": f"{url}/v1"})
    env = {
        "TRIAGE_CACHE_DIR": str(shared_cache),
        "TRIAGE_TICKETS_DB": str(shutil.copy(folder.tickets_db, tmp_path)),
        "TRIAGE_SENTRY_STUB": str(folder.sentry_stub),
        "TRIAGE_REPOS": f"shop={folder.repository}",
        "ANTHROPIC_API_KEY": world.KEY,
        "OPENAI_API_KEY": world.KEY,
    }
    return Shop(env, model, shas, url)


@pytest.fixture(params=["messages", "chat", "responses"])
def any_api(request, shop):
    shop.provider = "anthropic" if request.param == "messages" else "openai"
    if request.param == "chat":
        shop.provider = "openai:local"
        shop.env["OPENAI_BASE_URL"] = f"{shop.url}/v1"
    return shop
