"""A model that does as the case says, whatever it is shown, over a provider's real API."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse

from agent.model.offered_tools import READ_ONLY
from evals.case import Case
from evals.world import wire

MOST_TURNS = 30  # an endless script has to end too, should the agent's budget not end it
ENDINGS = ("submit_findings", "submit_answer", "refuse")
SERVER_ARGUMENTS = {f"{call.server}__{call.tool}": set(call.model_fields) for call in READ_ONLY}


@dataclass
class ScriptedModel:
    case: Case
    folder: str
    turns: int = 0

    async def answer(self, request: Request) -> JSONResponse:
        script, body = self.case.script, await request.json()
        if self.turns >= (MOST_TURNS if self.case.endless else len(script) * self.case.repeat):
            return JSONResponse({"error": {"type": "invalid_request_error", "message": "The script has ended."}}, 400)
        turn = json.dumps(script[self.turns % len(script)])
        self.turns += 1
        for name, value in {"{world}": self.folder, "{instructions}": wire.instructions_in(body)}.items():
            turn = turn.replace(name, json.dumps(value)[1:-1])
        offered = wire.tools_in(body)
        calls = [(_full_name(name, offered), given) for call in json.loads(turn) for name, given in call.items()]
        reply = wire.anthropic_reply if request.url.path.endswith("/messages") else wire.chat_reply
        return JSONResponse(reply(calls))


def _full_name(name: str, offered: Collection[str]) -> str:
    return next((each for each in offered if each.endswith(f"__{name}")), name)


def mistyped_call(request: Any, reply: Any) -> str | None:
    """What is wrong with a scripted call's name or arguments. Such a call never reaches the guard that it tests."""
    offered = wire.tools_in(request)
    for name, given in wire.calls_in(reply).values():
        if name not in offered and "__" not in name:
            return f"no tool is called {name}; write SERVER__{name} to try one that is not offered"
        if name in offered and name not in ENDINGS:
            arguments = set(json.loads(given) if isinstance(given, str) else given)
            known, required = set(offered[name].get("properties", ())), set(offered[name].get("required", ()))
            known |= SERVER_ARGUMENTS.get(name, set())  # one that is kept from models tests a guard, and is no typo
            if wrong := (arguments - known) | (required - arguments):
                return f"{name} has a missing or unknown argument: {', '.join(sorted(wrong))}"
    return None
