import shutil
import subprocess
import sys

import pytest

from agent.connect.connection import in_process
from servers.build import build_servers
from servers.common.errors import ConfigError
from servers.common.settings import Settings
from servers.demo import cache as demo
from servers.demo.spec import WorldSpec
from servers.zendesk.schema import AddInternalNote, GetTicket


@pytest.fixture
def world(tmp_path, shared_cache):
    """A private copy of the built demo."""
    built = demo.demo_world(shared_cache).folder
    return demo.World(shutil.copytree(built, tmp_path / built.relative_to(shared_cache)))


@pytest.fixture
def builds(monkeypatch, world):
    seen = []
    build = WorldSpec.build
    monkeypatch.setattr(WorldSpec, "build", lambda story, world: (seen.append(world), build(story, world)))
    return seen


def test_real_sources_are_dropped_and_the_rest_is_kept(shared_cache):
    real = ["ZENDESK_OAUTH_TOKEN", "SENTRY_AUTH_TOKEN", "TRIAGE_REPOS", "TRIAGE_TICKETS_DB", "TRIAGE_SENTRY_STUB"]
    env = dict.fromkeys(real, "real") | {"TRIAGE_CACHE_DIR": str(shared_cache), "TRIAGE_AUDIT_LOG": "audit"}
    settings = demo.demo_settings(Settings(env=env, repos=["mine"], demo=True, allow_writes=True))
    assert "real" not in [*settings.env.values(), *settings.repos]
    assert settings.repos[1:] == ("mine",)
    assert (settings.env["TRIAGE_AUDIT_LOG"], settings.allow_writes) == ("audit", True)


async def test_a_note_stays_in_the_demo(tmp_path, builds):
    def tickets():
        settings = Settings(env={"TRIAGE_CACHE_DIR": str(tmp_path)}, demo=True, allow_writes=True)
        return in_process("zendesk", build_servers(settings)["zendesk"])

    async with tickets() as server:
        before = await server.call(GetTicket(ticket_id=1042))
        await server.call(AddInternalNote(ticket_id=1042, note="Seen by triage."))
    async with tickets() as server:
        assert not (await server.call(AddInternalNote(ticket_id=1042, note="Seen by triage."))).posted
    assert ([each.name for each in before.attachments], before.errors, builds) == (["worker.log"], [], [])


@pytest.mark.parametrize(
    "pattern", ["tickets.db", "manifest.json", "sentry/582*.json", "*.git/objects/pack/*.pack", "*.git/HEAD"]
)
@pytest.mark.parametrize("content", [None, b"", b"garbage" * 999], ids=["deleted", "emptied", "garbled"])
def test_damage_is_repaired(tmp_path, world, builds, pattern, content):
    file = next(world.folder.glob(pattern))
    file.unlink()
    if content is not None:
        file.write_bytes(content)
    assert demo.demo_world(tmp_path) == demo.demo_world(tmp_path) == world
    assert builds == [world]


def test_changed_data_gives_a_new_build(tmp_path, world, monkeypatch):
    servers = shutil.copytree(demo.DATA.parents[1], tmp_path / "servers", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(demo, "DATA", servers / "demo" / "data")
    assert demo.demo_world(tmp_path) == world
    with (demo.DATA / "tickets.yaml").open("a") as tickets:
        tickets.write("# changed\n")
    assert demo.demo_world(tmp_path) != world


def test_processes_that_start_together_build_it_once(tmp_path):
    script = """if True:
        import sys, pathlib
        from servers.demo import cache, spec
        build = spec.WorldSpec.build
        spec.WorldSpec.build = lambda *arguments: (print("built"), build(*arguments))
        assert cache.demo_world(pathlib.Path(sys.argv[1])).tickets_db.exists()
    """
    command = [sys.executable, "-c", script, tmp_path]
    started = [subprocess.Popen(command, cwd=demo.DATA.parents[2], stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert sorted(each.communicate()[0] for each in started) == ["", "", "built\n"]
    assert [each.returncode for each in started] == [0, 0, 0]


def test_a_cache_that_cannot_be_written_names_the_fix(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ConfigError, match="TRIAGE_CACHE_DIR"):
        demo.demo_world(tmp_path / "file")
