"""Chat Completions, for any OpenAI-compatible endpoint."""

from typing import Any

from agents import OpenAIChatCompletionsModel
from openai.types.chat import ChatCompletion

from agent.model.errors import CUT_OFF, REFUSED, UnusableReply

_UNUSABLE_ENDINGS = {"length": CUT_OFF, "content_filter": REFUSED}


class ChatCompletionsModel(OpenAIChatCompletionsModel):
    """The SDK drops `finish_reason`, and would run the tool calls of a reply that was cut off."""

    async def _fetch_response(self, *args: Any, **kwargs: Any) -> Any:
        reply: ChatCompletion = await super()._fetch_response(*args, **kwargs)
        if reply.choices and (unusable := _UNUSABLE_ENDINGS.get(reply.choices[0].finish_reason)):
            usage = reply.usage
            raise UnusableReply(unusable, usage.prompt_tokens if usage else 0, usage.completion_tokens if usage else 0)
        return reply
