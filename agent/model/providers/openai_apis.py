"""OpenAI's two APIs. Endpoints differ in what they accept, and say so only by refusing, so a refusal is learnt from."""

import re
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from typing import Any

from agents import Model, ModelResponse, ModelSettings, OpenAIChatCompletionsModel, OpenAIResponsesModel
from openai import APIStatusError, AsyncOpenAI
from openai.types.chat import ChatCompletion

from agent.model.errors import CUT_OFF, REFUSED, UnusableReply

SMALLER_CAPS = (4000, 1000)  # tried in turn; if both are refused, the endpoint's own limit is left to end a reply

_UNUSABLE_ENDINGS = {"length": CUT_OFF, "content_filter": REFUSED}
_WANTS_RESPONSES = re.compile(r"v1/responses|responses api")
_UNKNOWN_PARAMETER = re.compile(r"unsupported|not supported|unrecognized|unknown|not permitted")
_ABOUT_THE_CAP = re.compile(r"max_(?:completion_|output_|new_)?tokens|context (?:length|window|size)")


@dataclass(frozen=True)
class RequestStyle:
    responses: bool  # otherwise Chat Completions
    encrypted_reasoning: bool = True
    cap_name: str = "max_tokens"  # in Chat Completions; some local servers silently ignore the newer name
    cap: int | None = None

    def after_refusal(self, message: str) -> "RequestStyle | None":
        """What to try next, or None if the refusal was about something else."""
        if not self.responses and _WANTS_RESPONSES.search(message):
            return replace(self, responses=True)
        if self.responses and self.encrypted_reasoning and re.search("encrypted.content", message):
            return replace(self, encrypted_reasoning=False)
        if self.cap is None or not _ABOUT_THE_CAP.search(message):
            return None
        if not self.responses and self.cap_name == "max_tokens" and _UNKNOWN_PARAMETER.search(message):
            return replace(self, cap_name="max_completion_tokens")
        return replace(self, cap=next((cap for cap in SMALLER_CAPS if cap < self.cap), None))

    def applied_to(self, settings: ModelSettings) -> ModelSettings:
        if not self.responses:
            return replace(settings, max_tokens=None, extra_args={self.cap_name: self.cap} if self.cap else None)
        include: Any = ["reasoning.encrypted_content"] if self.encrypted_reasoning else None
        return replace(settings, max_tokens=self.cap, store=False, response_include=include)


class OpenAIModel(Model):
    """Shared by a batch, so that the tickets after the first start with the style that worked."""

    def __init__(self, name: str, client: AsyncOpenAI, style: RequestStyle) -> None:
        self._chat = _ChatCompletionsModel(name, client, recognize_extended_content_filter=True)
        self._responses = OpenAIResponsesModel(name, client)
        self._style = style

    async def get_response(
        self, system_instructions: str | None, input: Any, model_settings: ModelSettings, *args: Any, **kwargs: Any
    ) -> ModelResponse:
        known = self._style
        first_cap = min(filter(None, (known.cap, model_settings.max_tokens)), default=None)
        style = replace(known, cap=first_cap)
        while True:
            model = self._responses if style.responses else self._chat
            settings = style.applied_to(model_settings)
            try:
                reply = await model.get_response(system_instructions, input, settings, *args, **kwargs)
            except APIStatusError as error:
                other = style.after_refusal(str(error).lower()) if error.status_code in (400, 404, 422) else None
                if other is None:
                    raise
                style = other
            else:
                # One long ticket must not leave the rest of the batch with the smallest cap, or with none.
                self._style = replace(style, cap=known.cap if style.cap == first_cap else SMALLER_CAPS[0])
                return reply

    def stream_response(self, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        raise NotImplementedError("Runs are not streamed.")


class _ChatCompletionsModel(OpenAIChatCompletionsModel):
    """The SDK drops `finish_reason`, and would run the tool calls of a reply that was cut off."""

    async def _fetch_response(self, *args: Any, **kwargs: Any) -> Any:
        reply: ChatCompletion = await super()._fetch_response(*args, **kwargs)
        if reply.choices and (unusable := _UNUSABLE_ENDINGS.get(reply.choices[0].finish_reason)):
            usage = reply.usage
            raise UnusableReply(unusable, usage.prompt_tokens if usage else 0, usage.completion_tokens if usage else 0)
        return reply
