"""A model's turn, written as each provider's API sends it, and read back from any of them."""

import json
from collections.abc import Iterator, Sequence
from typing import Any
from uuid import uuid4

ToolCall = tuple[str, Any]  # name and arguments


def anthropic_reply(calls: Sequence[ToolCall], text: str = "", *, tokens: tuple[int, int] = (0, 0)) -> dict[str, Any]:
    said = [{"type": "text", "text": text}] if text else []
    uses = [{"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": name, "input": given} for name, given in calls]
    return {
        "id": f"msg_{uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [*said, *uses],
        "stop_reason": "tool_use" if calls else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": tokens[0], "output_tokens": tokens[1]},
    }


def chat_reply(calls: Sequence[ToolCall], text: str = "", *, tokens: tuple[int, int] = (0, 0)) -> dict[str, Any]:
    uses = [
        {"id": f"call_{uuid4().hex}", "type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
        for name, given in calls
    ]
    message = {"role": "assistant", "content": text or None, "tool_calls": uses or None}
    return {
        "id": f"chatcmpl-{uuid4().hex}",
        "object": "chat.completion",
        "created": 0,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}],
        "usage": {"prompt_tokens": tokens[0], "completion_tokens": tokens[1], "total_tokens": sum(tokens)},
    }


def calls_in(reply: Any) -> dict[str, ToolCall]:
    """The tool calls of a Messages, Chat Completions or Responses reply, by call id."""
    calls = {}
    for part in _objects(reply):
        match part:
            case (
                {"type": "tool_use", "id": key, "name": name, "input": given}
                | {"type": "function", "id": key, "function": {"name": name, "arguments": given}}
                | {"type": "function_call", "call_id": key, "name": name, "arguments": given}
            ):
                calls[key] = (name, given)
    return calls


def results_in(request: Any) -> dict[str, str]:
    """The tool results that a request carries back to the model, by call id."""
    results = {}
    for part in _objects(request):
        match part:
            case (
                {"type": "tool_result", "tool_use_id": key, "content": content}
                | {"role": "tool", "tool_call_id": key, "content": content}
                | {"type": "function_call_output", "call_id": key, "output": content}
            ):
                results[key] = _text(content)
    return results


def tools_in(request: Any) -> dict[str, dict[str, Any]]:
    """The input schema of each tool that a request offers."""
    tools = (tool.get("function", tool) for tool in request.get("tools", []))
    return {tool["name"]: tool.get("input_schema") or tool.get("parameters", {}) for tool in tools}


def instructions_in(request: Any) -> str:
    return _text(request.get("system") or request.get("instructions")) or said_by("system", request)


def said_by(role: str, body: Any) -> str:
    """The first message of `role` in a request or a reply."""
    return next((_text(part.get("content")) for part in _objects(body) if part.get("role") == role), "")


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if "text" in block)
    return content or ""


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _objects(item)
