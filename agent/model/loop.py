"""The one loop: ask the model, run its tool calls side by side, and stop when it hands in a valid result."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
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

from agent.guards import filters
from agent.guards.findings import FinalCall
from agent.model.budget import BudgetMeter
from agent.model.errors import CUT_OFF, REFUSED, ModelStopped, UnusableReply
from agent.model.present import data_url
from agent.model.providers.client import ModelClient
from agent.model.toolbox import ModelTool, ToolReply
from agent.transcript import Transcript
from servers.common.schema import Image
from servers.common.text.strings import encodable, map_strings

CHARACTERS_PER_TOKEN = 4
MOST_REJECTIONS = 20
REPAIR = "You may call {tool} once more, with its required fields and those that you change. The rest is kept."
UNPARSED = "not_a_json_object"
E = TypeVar("E", bound=FinalCall)


class Conversation(Generic[E]):
    """One exchange with the model, in a fresh context. It ends when the model makes one of `final_calls`.

    `review` checks that call and says what it rejects. The first time, that goes back to the model for repair.
    """

    def __init__(
        self,
        client: ModelClient,
        meter: BudgetMeter,
        transcript: Transcript,
        final_calls: Sequence[type[E]],
        review: Callable[[E], Awaitable[list[str]]] | None = None,
    ) -> None:
        self._client = client
        self._meter = meter
        self._transcript = transcript
        self._final_calls = final_calls
        self._final_names = " or ".join(final_call.tool for final_call in final_calls)
        self._review = review
        self._handed_in_turn: int | None = None
        self._result: E | None = None

    async def run(self, prompt: str, opening: str, images: Sequence[Image], tools: Sequence[ModelTool]) -> E:
        """Raises ModelStopped."""
        tools = [*tools, *map(self._final_tool, self._final_calls)]
        self._meter.context = (len(prompt) + len(opening)) // CHARACTERS_PER_TOKEN
        self._transcript.add("prompt", text=prompt, tools=[tool.name for tool in tools])
        agent = Agent[None](
            name="triage",
            instructions=prompt,
            model=_MeteredModel(self._client, self._meter, self._transcript),
            model_settings=self._client.endpoint.settings,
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
                items = [
                    *run.to_input_list(),
                    {"role": "user", "content": f"Only a call of {self._final_names} is read."},
                ]
        except ModelRefusalError:
            raise ModelStopped(REFUSED) from None
        except ModelBehaviorError as error:
            unusable = f"The model's reply was unusable ({self._client.detail(error)}). Try again, or another model."
            raise ModelStopped(CUT_OFF if "max_output_tokens" in str(error) else unusable) from None
        raise ModelStopped(
            f"The model ended without calling {self._final_names}. Use a model that is good at calling tools."
        )

    def _final_tool(self, final_call: type[E]) -> ModelTool:
        async def accept(arguments: dict[str, Any]) -> ToolReply:
            result = final_call.model_validate(arguments)
            if self._handed_in_turn == self._meter.turns:
                return ToolReply("Only the first result of a turn is read.")
            may_repair = self._handed_in_turn is None and self._meter.has_turn_left
            self._handed_in_turn = self._meter.turns
            rejections = await self._review(result) if self._review else []
            if rejections and may_repair:
                lines = [*rejections[:MOST_REJECTIONS], REPAIR.format(tool=final_call.tool)]
                return ToolReply(filters.for_model("\n".join(lines)))
            self._result = result
            return ToolReply("Received.")

        return ModelTool(final_call.tool, final_call.description(), final_call.input_schema(), accept)

    def _function(self, tool: ModelTool) -> FunctionTool:
        async def invoke(_: Any, arguments: str) -> Any:
            reply = await _reply(tool, arguments)
            text = reply.text
            self._meter.context += len(text) // CHARACTERS_PER_TOKEN
            if self._meter.last_turn_is_next:
                text += f"\nYour next turn is the last: call {self._final_names} with what you have."
            self._transcript.add("tool", name=tool.name, arguments=_decoded(arguments), result=_decoded(reply.text))
            return (
                [ToolOutputText(text=text), ToolOutputImage(image_url=data_url(reply.image))] if reply.image else text
            )

        return FunctionTool(tool.name, tool.description, tool.schema, invoke, strict_json_schema=False)


async def _reply(tool: ModelTool, text: str) -> ToolReply:
    """Invalid arguments are answered with an error that the model can act on."""
    arguments = json.loads(text)
    if UNPARSED in arguments:
        return ToolReply(f"Error: the arguments must be one JSON object. Call {tool.name} again.")
    try:
        return await tool.invoke(arguments)
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:8])
        return ToolReply(filters.for_model(f"Error: {faults}. Correct that and call {tool.name} again."))


def _well_formed(arguments: str) -> str:
    """Arguments as a JSON object. They are sent back with the next request, and many endpoints reject broken ones."""
    decoded = _decoded(arguments or "{}")
    return filters.compact(decoded if isinstance(decoded, dict) else {UNPARSED: ascii(arguments[:200])})


def _decoded(text: str) -> Any:
    try:
        return map_strings(json.loads(text), encodable)
    except (ValueError, RecursionError):
        return text


class _MeteredModel(Model):
    """Every request passes here, to be budgeted, retried and recorded."""

    def __init__(self, client: ModelClient, meter: BudgetMeter, transcript: Transcript) -> None:
        self._client = client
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
        meter, model = self._meter, self._client.endpoint.model
        meter.admit_turn()
        if model_settings.max_tokens:
            room = max(16, meter.tokens_left - meter.context)
            model_settings = replace(model_settings, max_tokens=min(model_settings.max_tokens, room))
        self._transcript.add("request", turn=meter.turns + 1, added=_readable(input[self._recorded :]))
        self._recorded = len(input)
        try:
            reply = await self._client.send(
                lambda: model.get_response(system_instructions, input, model_settings, *args, **kwargs), meter
            )
        except UnusableReply as unusable:
            meter.turns += 1
            meter.add_tokens(*unusable.tokens)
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
