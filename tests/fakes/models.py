"""A model behind the three real wire formats, which replays its script and obeys whatever the script says."""

import asyncio
import json
from dataclasses import dataclass, field
from uuid import uuid4

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from evals.world.wire import anthropic_reply, chat_reply, results_in

TOKENS = (100, 20)
THINKING = [
    {"type": "thinking", "thinking": "Is it the é in  line 3?", "signature": "c2lnbmVk"},
    {"type": "redacted_thinking", "data": "b3BhcXVl"},
]
_FINISH_REASONS = {"max_tokens": "length", "refusal": "content_filter"}


@dataclass
class Turn:
    calls: list = field(default_factory=list)  # (name, arguments)
    text: str = ""
    stop: str | None = None  # in Anthropic's words


@dataclass
class Http:
    status: int
    body: dict | str = field(default_factory=lambda: {"error": {"type": "error", "message": "No."}})
    headers: dict = field(default_factory=dict)


HANG = object()


def calls(*pairs):
    return Turn(list(pairs))


def call(tool, **arguments):
    return Turn([(tool, arguments)])


def submit(**findings):
    return call("submit_findings", **{"summary": "The model's summary."} | findings)


class FakeModel:
    """The last step of a script repeats. A step may be a function of the request."""

    def __init__(self):
        self.play()

    def play(self, *script):
        self.script = list(script)
        self.bodies, self.headers, self.replies = [], [], []

    @property
    def requests(self):
        return [json.loads(body) for body in self.bodies]

    @property
    def received(self):
        return "\n".join(self.bodies)

    @property
    def results(self):
        """What the tools answered, in the order of the calls."""
        return list(results_in(self.requests[-1]).values())

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        self.bodies.append((await request.body()).decode())
        self.headers.append(request.headers)
        step = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        step = step(json.loads(self.bodies[-1])) if callable(step) else step
        if step is HANG:
            await asyncio.wait_for(receive(), 30)  # until the client goes away
            response = Response(status_code=499)
        elif isinstance(step, Http):
            response = (Response if isinstance(step.body, str) else JSONResponse)(step.body, step.status, step.headers)
        else:
            self.replies.append(_FORMATS[request.url.path](step))
            response = Response(json.dumps(self.replies[-1]), media_type="application/json")
        await response(scope, receive, send)


def _message(turn):
    reply = anthropic_reply(turn.calls, turn.text, tokens=(10, TOKENS[1]))
    reply["usage"] |= {"cache_read_input_tokens": 60, "cache_creation_input_tokens": 30}
    return reply | {"content": THINKING + reply["content"], "stop_reason": turn.stop or reply["stop_reason"]}


def _completion(turn):
    reply = chat_reply(turn.calls, turn.text, tokens=TOKENS)
    if turn.stop:
        reply["choices"][0]["finish_reason"] = _FINISH_REASONS[turn.stop]
    return reply


def _response(turn):
    part = {"type": "output_text", "text": turn.text, "annotations": []}
    part = {"type": "refusal", "refusal": "No."} if turn.stop == "refusal" else part
    output = [{"type": "reasoning", "id": f"rs_{uuid4().hex}", "summary": [], "encrypted_content": "b3BhcXVl"}]
    output += [
        {"type": "function_call", "call_id": f"call_{uuid4().hex}", "name": name, "arguments": json.dumps(given)}
        for name, given in turn.calls
    ] or [
        {"type": "message", "id": f"msg_{uuid4().hex}", "role": "assistant", "status": "completed", "content": [part]}
    ]
    usage = {"input_tokens": TOKENS[0], "output_tokens": TOKENS[1], "total_tokens": sum(TOKENS)}
    usage |= {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    reply = {"id": f"resp_{uuid4().hex}", "object": "response", "status": "completed", "output": output, "usage": usage}
    cut = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    return reply | cut if turn.stop == "max_tokens" else reply


_FORMATS = {"/v1/messages": _message, "/v1/chat/completions": _completion, "/v1/responses": _response}
