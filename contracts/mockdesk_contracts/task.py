"""Everything that an agent may see."""

from typing import Any, Literal

from mockdesk_contracts.base import Output


class Message(Output):
    role: Literal["user", "assistant"]
    content: str


class SuppliedDocument(Output):
    id: str
    version: str
    text: str
    facts: dict[str, Any] | None = None


class ToolSpec(Output):
    name: str
    description: str
    input_schema: dict[str, Any]


class Task(Output):
    instructions: str
    messages: list[Message]
    """The request, then each question asked with its reply."""
    context: dict[str, Any]
    """The current state, without hidden settings, hidden tables or other customers' records."""
    documents: list[SuppliedDocument]
    active_version: str | None
    tools: list[ToolSpec]
    last_result: dict[str, Any] | None
    """The last call's `tool` and `status`, with its `result` or `error`."""
    steps_left: int
    done: bool
