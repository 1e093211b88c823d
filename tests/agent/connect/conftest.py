import json
import os

import pytest

from agent.connect.servers import connect
from servers.common.settings import Settings
from tests.fakes.mcp_peer import Peer


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr("agent.connect.retries.backoff", lambda _: 0.01)


@pytest.fixture
def peer(tmp_path):
    peer = Peer(tmp_path / "peer")
    yield peer
    peer.stop()
    assert peer.running_pids() == []


@pytest.fixture
def config(tmp_path):
    def write(**entries):
        file = tmp_path / ".mcp.json"
        file.write_text(json.dumps({"mcpServers": entries}, indent=2))
        return file

    return write


@pytest.fixture
def connected(config):
    def open_with(env=None, **entries):
        return connect(
            Settings(env={"PATH": os.environ["PATH"], **(env or {})}), [config(**entries)], roles=["zendesk"]
        )

    return open_with
