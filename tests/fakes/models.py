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
        self.context = None  # in tokens; a request whose cap on the reply does not fit is refused, as vLLM does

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
        step = self._refusal(request.url.path, json.loads(self.bodies[-1]))
        step = step or (self.script.pop(0) if len(self.script) > 1 else self.script[0])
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

    def _refusal(self, path, body):
        """What OpenAI's models refuse, by their names, and what a server with a small context does."""
        model, chat = body["model"], path.endswith("/chat/completions")
        if chat and model.startswith(("gpt-5", "o3")) and "max_tokens" in body:
            advice = "Use 'max_completion_tokens' instead."
            return _invalid(f"Unsupported parameter: 'max_tokens' is not supported with this model. {advice}")
        if chat and model.startswith("gpt-5.6") and body.get("tools"):
            refused = f"Function tools with reasoning_effort are not supported for {model} in /v1/chat/completions."
            return _invalid(f"{refused} To use function tools, use /v1/responses or set reasoning_effort to 'none'.")
        if model.startswith("gpt-4") and "reasoning.encrypted_content" in body.get("include", []):
            return _invalid("Encrypted content is not supported with this model.")
        if self.context and len(self.bodies[-1]) // 4 + body.get("max_tokens", 0) > self.context:
            limit = f"This model's maximum context length is {self.context} tokens."
            return _invalid(f"'max_tokens' or 'max_completion_tokens' is too large. {limit}")
        return None


def _invalid(message):
    return Http(400, {"error": {"type": "invalid_request_error", "message": message, "code": None}})


NO_CREDIT = [
    Http(402),
    _invalid("Your credit balance is too low to access the Anthropic API."),
    Http(429, {"error": {"type": "insufficient_quota", "code": "credit_balance_exhausted", "message": "No."}}),
    Http(429, {"error": {"type": "insufficient_quota", "code": None, "message": "No."}}),
]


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
