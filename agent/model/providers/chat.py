"""Chat Completions, for any OpenAI-compatible endpoint."""

from typing import Any

from agents import OpenAIChatCompletionsModel
from openai.types.chat import ChatCompletion

from agent.model.errors import CUT_OFF, REFUSED, Halted

_HALTS = {"length": CUT_OFF, "content_filter": REFUSED}


class Chat(OpenAIChatCompletionsModel):
    """The SDK drops `finish_reason`, and would run the tool calls of a reply that was cut off."""

    async def _fetch_response(self, *args: Any, **kwargs: Any) -> Any:
        reply: ChatCompletion = await super()._fetch_response(*args, **kwargs)
        if reply.choices and (halt := _HALTS.get(reply.choices[0].finish_reason)):
            usage = reply.usage
            raise Halted(halt, usage.prompt_tokens if usage else 0, usage.completion_tokens if usage else 0)
        return reply
