import asyncio
import io
import json
import os
import pty
import re
import signal
import sys

from tests.fakes.command import command
from tests.fakes.models import Http, submit

POST = ["--post"]


class Screen(io.StringIO):
    def isatty(self):
        return True


async def test_a_complete_note_follows_a_partial_one_once(shop):
    steps = Http(400), Http(400), submit(), submit(summary="Other words."), Http(400)
    outcomes = [(await shop.triage(step, flags=POST)).json["note"] for step in steps]
    assert outcomes == ["posted", "already_posted", "posted", "already_posted", "already_posted"]
    assert len(shop.notes) == 2
    assert "The model's summary" not in shop.model.received  # our notes are not evidence


async def test_a_closed_ticket_is_said_and_still_reported(shop):
    outcome = await shop.triage(submit(), ticket=7, flags=POST)
    assert (outcome.status, outcome.json["note"], outcome.json["kind"]) == (1, "failed", "bug")
    assert "is closed" in outcome.problem


async def test_nothing_that_a_model_wrote_can_act(shop):
    text = '![a](//evil.example/a) <img src="https://evil.example/b"> [c](evil.example/c) {{ticket.id}} @ceo <b>'
    await shop.triage(submit(summary=text, root_cause=text, next_steps=[text], ticket={"id": 3}), flags=POST)
    ((number, body),) = shop.notes
    assert number == 1
    assert not re.search(r"evil|!\[|<img|<b>|\{\{|@ceo", body)
    assert "shop/cart.py" in body


async def test_a_terminal_is_asked_about_one_note_at_a_time(shop):
    screen, shown = Screen(), []

    class Keyboard(io.BytesIO):
        def isatty(self):
            return True

        def readline(self):
            shown.append(re.findall(r"note on ticket (\d+)\?", screen.getvalue()))
            return b"y\n" if shown[-1][-1] == "2" else b"\n"

    outcome = await command(shop.env, "triage", 1, 2, 3, *POST, "--format", "json", stdin=Keyboard(), stderr=screen)
    assert [json.loads(line)["note"] for line in outcome.stdout.splitlines()] == ["declined", "posted", "declined"]
    assert [len(prompts) for prompts in shown] == [1, 2, 3]
    assert [number for number, _ in shop.notes] == [2]
    assert re.findall(r"Posted a private note on ticket (\d+)", outcome.stderr) == ["2"]
    assert "#2 Question on receipts" in outcome.stderr


async def test_ctrl_c_at_the_prompt_ends_the_run_and_posts_nothing(shop):
    ours, theirs = pty.openpty()
    argv = sys.executable, "-m", "agent", "triage", "1", *POST
    env = shop.env | {"PATH": os.environ["PATH"]}
    child = await asyncio.create_subprocess_exec(*argv, env=env, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    try:
        async with asyncio.timeout(60):
            seen = b""
            while b"[y/N]" not in seen:
                seen += await asyncio.to_thread(os.read, ours, 4096)
            child.send_signal(signal.SIGINT)
            assert await child.wait() == 130
    finally:
        if child.returncode is None:
            child.kill()
        os.close(ours)
    assert shop.notes == []
