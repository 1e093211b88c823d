"""Claude as a model of the Agents SDK, so that one loop serves both providers."""

import json
from collections.abc import AsyncIterator, Iterator
from typing import Any

from agents import FunctionTool, Model, ModelResponse, ModelSettings, Tool, TResponseInputItem, Usage
from agents.items import TResponseOutputItem
from anthropic import AsyncAnthropic, omit
from anthropic.types import Message
from openai.types.responses import (
    ResponseFunctionToolCall,
    ResponseOutputMessage,
    ResponseOutputText,
    ResponseReasoningItem,
)

from agent.model.errors import CUT_OFF, MALFORMED, REFUSED, TOO_LONG, UnusableReply
from servers.common.text.strings import encodable

_UNUSABLE_ENDINGS = {
    "max_tokens": CUT_OFF,
    "refusal": REFUSED,
    "model_context_window_exceeded": TOO_LONG,
    "schema_enforcement_failed": MALFORMED,
}
_USABLE = ("end_turn", "stop_sequence", "tool_use", "pause_turn")


class ClaudeModel(Model):
    def __init__(self, name: str, client: AsyncAnthropic) -> None:
        self._name = name
        self._client = client

    async def get_response(
        self,
        system_instructions: str | None,
        input: str | list[TResponseInputItem],
        model_settings: ModelSettings,
        tools: list[Tool],
        *args: Any,
        **kwargs: Any,
    ) -> ModelResponse:
        # Two cache marks: tools and prompt are shared by every ticket of a batch, the rest by this ticket's turns.
        system: Any = [{"type": "text", "text": system_instructions, "cache_control": {"type": "ephemeral"}}]
        definitions: list[Any] = [_definition(tool) for tool in tools if isinstance(tool, FunctionTool)]
        reply = await self._client.messages.create(
            model=self._name,
            max_tokens=model_settings.max_tokens or 1,
            system=system if system_instructions else omit,
            messages=_messages([{"role": "user", "content": input}] if isinstance(input, str) else input),
            tools=definitions or omit,
            cache_control={"type": "ephemeral"},
        )
        cached = (reply.usage.cache_read_input_tokens or 0) + (reply.usage.cache_creation_input_tokens or 0)
        sent, received = reply.usage.input_tokens + cached, reply.usage.output_tokens
        if reply.stop_reason not in _USABLE:
            unknown = f"The model stopped for an unknown reason ({reply.stop_reason}). Try again."
            raise UnusableReply(_UNUSABLE_ENDINGS.get(reply.stop_reason or "", unknown), sent, received)
        return ModelResponse(
            output=list(_items(reply)),
            usage=Usage(requests=1, input_tokens=sent, output_tokens=received, total_tokens=sent + received),
            response_id=None,
            end_turn=False if reply.stop_reason == "pause_turn" else None,
        )

    def stream_response(self, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        raise NotImplementedError("Runs are not streamed.")


def _definition(tool: FunctionTool) -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, "input_schema": tool.params_json_schema}


def _items(reply: Message) -> Iterator[TResponseOutputItem]:
    """Thinking must go back unchanged and in order, so a reasoning item carries the whole turn as JSON."""
    blocks = json.dumps([block.to_dict(warnings=False) for block in reply.content], ensure_ascii=False)
    blocks = encodable(blocks)
    yield ResponseReasoningItem(id=f"{reply.id}-blocks", type="reasoning", summary=[], encrypted_content=blocks)
    text = "".join(block.text for block in reply.content if block.type == "text")
    content: list[Any] = [ResponseOutputText(type="output_text", text=text, annotations=[])]
    yield ResponseOutputMessage(id=reply.id, type="message", role="assistant", status="completed", content=content)
    for block in reply.content:
        if block.type == "tool_use":
            arguments = json.dumps(block.input)
            yield ResponseFunctionToolCall(type="function_call", call_id=block.id, name=block.name, arguments=arguments)


def _messages(items: list[Any]) -> list[Any]:
    """A turn's tool results must share one message, so neighbours of one role are joined."""
    messages: list[dict[str, Any]] = []
    for item in items:
        match item:
            case {"type": "reasoning", "encrypted_content": raw}:
                role, blocks = "assistant", json.loads(raw)
            case {"type": "function_call_output", "call_id": call_id, "output": output}:
                role, blocks = "user", [{"type": "tool_result", "tool_use_id": call_id, "content": _blocks(output)}]
            case {"role": "user", "content": content}:
                role, blocks = "user", _blocks(content)
            case _:
                continue
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += blocks
        elif blocks:
            messages.append({"role": role, "content": blocks})
    return messages


def _blocks(content: str | list[dict[str, Any]]) -> list[dict[str, Any]]:
    parts = [{"text": content}] if isinstance(content, str) else content
    return [
        _image(part["image_url"]) if "image_url" in part else {"type": "text", "text": part["text"]} for part in parts
    ]


def _image(data_url: str) -> dict[str, Any]:
    media_type, _, data = data_url.removeprefix("data:").partition(";base64,")
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}
