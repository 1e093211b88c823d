import asyncio
import json

import pytest

from tests.fakes.command import command
from tests.fakes.models import HANG, call, submit
from tests.fakes.shop import KEY, TOKEN

READ = call("git__search_code", query=f"x\n{TOKEN}")


def events(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


async def test_a_run_is_recorded_redacted_and_for_its_owner_only(any_api, tmp_path):
    await any_api.triage(READ, submit(), flags=["--transcript", tmp_path / "t"])
    (file,) = (tmp_path / "t").iterdir()
    names = "run prompt request reply tool request reply tool usage report"
    assert [each["event"] for each in events(file)] == names.split()
    assert events(file)[-2]["input_tokens"] == 200
    assert "Checkout fails in yen" in json.dumps(events(file)[2])
    assert TOKEN not in file.read_text()
    assert KEY not in file.read_text()
    assert file.stat().st_mode & 0o077 == 0


async def test_an_interrupted_run_leaves_what_it_had(shop, tmp_path):
    loop, waiting = asyncio.get_running_loop(), asyncio.Event()

    def hang(_):
        loop.call_soon_threadsafe(waiting.set)
        return HANG

    run = asyncio.create_task(shop.triage(READ, hang, flags=["--transcript", tmp_path / "t"]))
    await asyncio.wait_for(waiting.wait(), 30)
    (file,) = (tmp_path / "t").iterdir()
    assert [each["event"] for each in events(file)][-3:] == ["reply", "tool", "request"]
    run.cancel()
    with pytest.raises(asyncio.CancelledError):
        await run
    assert events(file)[-1]["model_turns"] == 1


async def test_runs_with_no_model_are_saved_too_and_never_overwritten(shop, tmp_path):
    for _ in range(2):
        await command(shop.env, "triage", 1, "--transcript", tmp_path / "t")
    assert [events(file)[-1]["report"]["verdict"] for file in (tmp_path / "t").iterdir()] == ["regression"] * 2
