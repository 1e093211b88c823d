"""The one loop: ask the model, run its tool calls side by side, and stop when it hands in a valid result."""

import json
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from typing import Any, Generic, TypeVar

from agents import (
    Agent,
    FunctionTool,
    Model,
    ModelBehaviorError,
    ModelRefusalError,
    ModelResponse,
    ModelSettings,
    RunConfig,
    Runner,
    ToolOutputImage,
    ToolOutputText,
    ToolsToFinalOutputResult,
    TResponseInputItem,
)
from pydantic import ValidationError

from agent.guards import gate
from agent.guards.findings import Ending
from agent.model import budget
from agent.model.budget import Meter, Stopped
from agent.model.errors import CUT_OFF, REFUSED, Halted
from agent.model.present import data_url
from agent.model.providers.client import Line
from agent.model.toolbox import Reply, Tool
from agent.transcript import Transcript
from servers.common.schema import Image
from servers.common.text.strings import map_strings

CHARACTERS_PER_TOKEN = 4
UNPARSED = "not_a_json_object"
E = TypeVar("E", bound=Ending)


class Conversation(Generic[E]):
    """One fresh context. `endings` are the tools that finish it."""

    def __init__(self, line: Line, meter: Meter, transcript: Transcript, endings: Sequence[type[E]]) -> None:
        self._line = line
        self._meter = meter
        self._transcript = transcript
        self._endings = endings
        self._finish = " or ".join(ending.tool for ending in endings)
        self._result: E | None = None

    async def run(self, prompt: str, opening: str, images: Sequence[Image], tools: Sequence[Tool]) -> E:
        """Raises Stopped."""
        tools = [*tools, *map(self._ending_tool, self._endings)]
        self._meter.context = (len(prompt) + len(opening)) // CHARACTERS_PER_TOKEN
        self._transcript.add("prompt", text=prompt, tools=[tool.name for tool in tools])
        agent = Agent[None](
            name="triage",
            instructions=prompt,
            model=_Metered(self._line, self._meter, self._transcript),
            model_settings=self._line.endpoint.settings,
            tools=[self._function(tool) for tool in tools],
            tool_use_behavior=lambda *_: ToolsToFinalOutputResult(self._result is not None, "done"),
        )
        config = RunConfig(tracing_disabled=True, tool_not_found_behavior="return_error_to_model")
        pictures = [{"type": "input_image", "image_url": data_url(image), "detail": "auto"} for image in images]
        content = [{"type": "input_text", "text": opening}, *pictures] if pictures else opening
        items: list[Any] = [{"role": "user", "content": content}]
        try:
            for _ in range(2):  # a model that answers in prose is reminded once
                run = await Runner.run(agent, items, max_turns=None, run_config=config)
                if self._result:
                    return self._result
                items = [*run.to_input_list(), {"role": "user", "content": f"Only a call of {self._finish} is read."}]
        except ModelRefusalError:
            raise Stopped(REFUSED) from None
        except ModelBehaviorError as error:
            unusable = f"The model's reply was unusable ({self._line.detail(error)}). Try again, or try another model."
            raise Stopped(CUT_OFF if "max_output_tokens" in str(error) else unusable) from None
        raise Stopped(f"The model ended without calling {self._finish}. Use a model that is good at calling tools.")

    def _ending_tool(self, ending: type[E]) -> Tool:
        async def accept(arguments: dict[str, Any]) -> Reply:
            result = ending.model_validate(arguments)
            self._result = self._result or result
            return Reply("Received.")

        return Tool(ending.tool, ending.description(), ending.input_schema(), accept)

    def _function(self, tool: Tool) -> FunctionTool:
        async def invoke(_: Any, arguments: str) -> Any:
            reply = await _reply(tool, arguments)
            text = reply.text
            self._meter.context += len(text) // CHARACTERS_PER_TOKEN
            if self._meter.last_turn_is_next:
                text += f"\nYour next turn is the last: call {self._finish} with what you have."
            self._transcript.add("tool", name=tool.name, arguments=_decoded(arguments), result=_decoded(reply.text))
            return (
                [ToolOutputText(text=text), ToolOutputImage(image_url=data_url(reply.image))] if reply.image else text
            )

        return FunctionTool(tool.name, tool.description, tool.schema, invoke, strict_json_schema=False)


async def _reply(tool: Tool, text: str) -> Reply:
    """A model's mistake goes back to it, for repair."""
    arguments = json.loads(text)
    if UNPARSED in arguments:
        return Reply(f"Error: the arguments must be one JSON object. Call {tool.name} again.")
    try:
        return await tool.invoke(arguments)
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:8])
        return Reply(gate.outbound(f"Error: {faults}. Correct that and call {tool.name} again."))


def _well_formed(arguments: str) -> str:
    """Broken arguments would be sent back with the next request, which many endpoints then reject whole."""
    decoded = _decoded(arguments or "{}")
    return gate.compact(decoded if isinstance(decoded, dict) else {UNPARSED: ascii(arguments[:200])})


def _decoded(text: str) -> Any:
    try:
        # A JSON escape can spell half a surrogate pair, which no later step could encode.
        return map_strings(json.loads(text), lambda each: each.encode(errors="ignore").decode())
    except (ValueError, RecursionError):
        return text


class _Metered(Model):
    """Every request passes here, to be budgeted, retried and recorded."""

    def __init__(self, line: Line, meter: Meter, transcript: Transcript) -> None:
        self._line = line
        self._meter = meter
        self._transcript = transcript
        self._recorded = 0

    async def get_response(
        self,
        system_instructions: str | None,
        input: str | list[TResponseInputItem],
        model_settings: ModelSettings,
        *args: Any,
        **kwargs: Any,
    ) -> ModelResponse:
        meter, model = self._meter, self._line.endpoint.model
        budget.admit_turn(meter)
        if model_settings.max_tokens:
            room = max(16, meter.tokens_left - meter.context)
            model_settings = replace(model_settings, max_tokens=min(model_settings.max_tokens, room))
        self._transcript.add("request", turn=meter.turns + 1, added=_readable(input[self._recorded :]))
        self._recorded = len(input)
        try:
            reply = await self._line.send(
                lambda: model.get_response(system_instructions, input, model_settings, *args, **kwargs), meter
            )
        except Halted as halt:
            meter.turns += 1
            meter.add_tokens(*halt.tokens)
            raise
        meter.turns += 1
        meter.add_tokens(reply.usage.input_tokens, reply.usage.output_tokens)
        for item in reply.output:
            if item.type == "function_call":
                item.arguments = _well_formed(item.arguments)
        tokens = {"input_tokens": reply.usage.input_tokens, "output_tokens": reply.usage.output_tokens}
        self._transcript.add("reply", turn=meter.turns, output=_readable(reply.to_input_items()), **tokens)
        return reply

    def stream_response(self, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        raise NotImplementedError("Runs are not streamed.")


def _readable(items: Sequence[Any]) -> list[Any]:
    """Without reasoning, which is opaque, and with JSON texts decoded, so that redaction sees them as written."""
    kept = [dict(item) for item in items if item.get("type") != "reasoning"]
    for item in kept:
        item |= {key: _decoded(item[key]) for key in ("arguments", "output") if isinstance(item.get(key), str)}
    return kept
