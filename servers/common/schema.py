"""The shape of every tool: a typed call and its typed result, declared once for server and client alike."""

import inspect
from functools import cache
from typing import Any, ClassVar, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

Role = Literal["zendesk", "git", "sentry"]
ROLES: tuple[Role, ...] = ("zendesk", "git", "sentry")

AccessScope = Literal["read", "write", "route"]
ACCESS_SCOPES: tuple[AccessScope, ...] = ("read", "write", "route")  # each includes those before it

FAILURE_KEY = "triage/failure"  # in a failed result's _meta: the FailureKind
STATUS_URI = "triage://status"


class Result(BaseModel):
    """Sent once, as compact JSON text. A field at its default is left out, so that it costs no tokens."""

    model_config = ConfigDict(defer_build=True)

    def to_json(self) -> str:
        return self.model_dump_json(exclude_defaults=True)


class Image(Result):
    media_type: str
    base64: str


class Illustrated(Result):
    """A result that may bring an image, which travels beside the JSON as MCP image content."""

    image: Image | None = Field(None, exclude=True)


class Status(Result):
    """The answer at STATUS_URI, given only after the server has really reached its source."""

    detail: str
    groups: dict[int, str] = {}  # a ticket source's groups of agents, by id; a database may know none


R = TypeVar("R", bound=Result)


class Call(BaseModel, Generic[R]):
    """A tool's arguments. The subclass's docstring is the description that a model reads."""

    model_config = ConfigDict(defer_build=True, extra="forbid")

    server: ClassVar[Role]
    tool: ClassVar[str]
    scope: ClassVar[AccessScope] = "read"  # what a hosted server's caller needs
    seconds: ClassVar[float]  # how long the call may go without an answer or a sign of progress

    @classmethod
    def result_type(cls) -> type[R]:
        arguments = (getattr(base, "__pydantic_generic_metadata__", {}).get("args") for base in cls.__mro__)
        result: type[R] = next(filter(None, arguments))[0]
        return result

    @classmethod
    def description(cls) -> str:
        return " ".join(inspect.cleandoc(cls.__doc__ or "").split())

    @classmethod
    @cache
    def input_schema(cls) -> dict[str, Any]:
        return cls.model_json_schema(schema_generator=TerseSchema)


class TerseSchema(GenerateJsonSchema):
    """JSON Schema without titles, null branches or empty defaults: a model pays for each on every request."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        generated = super().default_schema(schema)
        if not generated.get("default"):
            generated.pop("default", None)
        return generated

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        generated = super().model_schema(schema)
        unsaid = ("title", "description", "additionalProperties")  # an unknown argument is still refused
        return {key: value for key, value in generated.items() if key not in unsaid}
