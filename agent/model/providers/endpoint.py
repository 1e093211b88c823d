"""Builds the client that a MODEL names, from the given environment and nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import httpx2

from servers.common.errors import ConfigError
from servers.common.settings import Settings
from servers.common.tls import tls_context

if TYPE_CHECKING:
    from agents import Model, ModelSettings

DEFAULT_MODELS = {"anthropic": "claude-sonnet-5-6", "openai": "gpt-5.6-luna"}
HOSTED = {"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}
NO_KEY = "no-key-needed"  # the SDKs insist on a key, and would otherwise look for one in the process
LONGEST_REPLY_TOKENS = 16_000  # room to think, and below the size at which Anthropic requires streaming
CONNECT_SECONDS = 10


@dataclass(frozen=True)
class ModelAccount:
    provider: str
    model: str
    key: str
    base_url: str | None

    @property
    def name(self) -> str:
        return f"{self.provider}:{self.model}"

    @property
    def key_variable(self) -> str:
        return f"{self.provider.upper()}_API_KEY"

    @property
    def url_variable(self) -> str:
        return f"{self.provider.upper()}_BASE_URL"


@dataclass(frozen=True)
class Endpoint:
    model: "Model"
    settings: "ModelSettings"
    status_error: type[Any]
    connection_error: type[Exception]


def read_account(spec: str, env: Mapping[str, str]) -> ModelAccount:
    provider, _, model = spec.strip().partition(":")
    if provider not in DEFAULT_MODELS:
        raise ConfigError(f"There is no model {spec!r}. Use none, anthropic[:ID] or openai[:ID].")
    settings = Settings(env=env)
    key_variable, url_variable = f"{provider.upper()}_API_KEY", f"{provider.upper()}_BASE_URL"
    # An empty address is an error: taking it as unset would send tickets meant for a private endpoint to a hosted one.
    base_url = _base_url(settings, url_variable) if settings.mentions(url_variable) else None
    keyless = base_url and not settings.mentions(key_variable)
    key = NO_KEY if keyless else settings.require(key_variable, f"your {provider} API key, or use --model none")
    if not (key.isascii() and key.isprintable()):
        raise ConfigError(f"{key_variable} holds a character that no key has. Copy the key again.")
    return ModelAccount(provider, model or DEFAULT_MODELS[provider], key, base_url)


def _base_url(settings: Settings, variable: str) -> str:
    url = settings.require(variable, "the endpoint's address, or unset it to use the hosted API")
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    except ValueError:
        pass
    raise ConfigError(f"{variable} is not an address. Set it to one that starts with https:// or http://.")


def http_client(seconds: float) -> httpx2.AsyncClient:
    """Unlike the SDKs' own client it follows no redirect, so the key and the ticket go to one origin only."""
    timeout = httpx2.Timeout(seconds + CONNECT_SECONDS, connect=CONNECT_SECONDS)
    return httpx2.AsyncClient(verify=tls_context(), timeout=timeout, event_hooks={"response": [_refuse_web_page]})


class WebPage(httpx2.RequestError):
    """A sign-in page or a site's home page, which the SDKs would hand on as if it were a model's reply."""


async def _refuse_web_page(response: httpx2.Response) -> None:
    if response.is_success and response.headers.get("content-type", "").startswith("text/html"):
        raise WebPage("a web page")


def build_endpoint(account: ModelAccount, http: httpx2.AsyncClient) -> Endpoint:
    """Imports the SDK that is wanted, and only that one."""
    from agents import ModelSettings

    options: dict[str, Any] = {
        "api_key": account.key,
        "base_url": account.base_url or HOSTED[account.provider],
        "http_client": http,
        "timeout": http.timeout,
        "max_retries": 0,
    }
    settings = ModelSettings(max_tokens=LONGEST_REPLY_TOKENS)
    if account.provider == "anthropic":
        import anthropic

        from agent.model.providers.claude import ClaudeModel

        claude = ClaudeModel(account.model, anthropic.AsyncAnthropic(**options, open_telemetry=False))
        return Endpoint(claude, settings, anthropic.APIStatusError, anthropic.APIConnectionError)

    import openai

    from agent.model.providers.openai_apis import OpenAIModel, RequestStyle

    # Most compatible endpoints have only Chat Completions. One that needs Responses says so.
    model = OpenAIModel(account.model, openai.AsyncOpenAI(**options), RequestStyle(responses=not account.base_url))
    return Endpoint(model, settings, openai.APIStatusError, openai.APIConnectionError)
