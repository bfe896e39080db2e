"""What every baseline shares: its view of a tickets task, and the way that it ends an open session."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any

from mockdesk_contracts.base import MockdeskError
from mockdesk_contracts.call import Proposal
from mockdesk_contracts.task import Task

Selector = Callable[[Task], Proposal]
Example = tuple[Task, Proposal]

PRIORITIES = ("low", "normal", "high")
REQUIRED: dict[str, tuple[str, ...]] = {
    "ask_user": (),
    "handoff": (),
    "read_ticket": ("ticket_id",),
    "set_priority": ("ticket_id", "priority"),
}
"""Each action with its required arguments."""

UNKNOWN_TICKET = "@unknown"
_USUAL_ID = re.compile(r"\b[A-Za-z]+-\d+\b|#\d+\b")


@dataclass(frozen=True)
class Desk:
    turns: list[str]
    """What the user has said: the request, then each reply."""
    tickets: dict[str, dict[str, Any]]
    can_update: bool

    @classmethod
    def of(cls, task: Task) -> "Desk":
        tools = [tool.name for tool in task.tools]
        if not REQUIRED.keys() <= set(tools):
            raise MockdeskError(
                f"The baselines work only on the tickets domain, and this task's tools are {', '.join(tools)}. "
                "Run them on the tickets or tickets-selector suite, or choose another agent."
            )
        turns = [message.content for message in task.messages if message.role == "user"]
        # Where the table is hidden, the user's words are the only source of ids.
        records = task.context.get("tickets") or [{"id": id} for id in _USUAL_ID.findall(" ".join(turns))]
        return cls(turns, {record["id"]: record for record in records}, task.context.get("can_update", True))

    def marked(self, text: str) -> str:
        """The text in lower case, with each ticket's id replaced by @ and its position on the desk."""
        text = text.lower().replace("@", " at ")
        text = re.sub(r"(?<=\w)[\u2010-\u2013](?=\d)", "-", text)
        ids = [id.lower() for id in self.tickets]
        for position, id in sorted(enumerate(ids), key=lambda pair: -len(pair[1])):
            spelling = r"[-_ ]?".join(map(re.escape, re.findall(r"[^\W\d_]+|\d+", id) or [id]))
            if (number := re.search(r"\d+$", id)) and sum(bool(re.search(rf"\D{number[0]}$", i)) for i in ids) == 1:
                cue = "" if len(number[0]) > 2 else r"(?:(?<=ticket )|(?<=number )|(?<=#)|^)"
                spelling += f"|{cue}{number[0]}"
            text = re.sub(rf"#?(?<![\w@$])(?<!\w-)(?:{spelling})(?!\w|[-.:]\d)", f"@{position}", text)
        for prefix in sorted({id.rstrip("0123456789") for id in ids} - {"", *ids}):
            text = re.sub(rf"(?<![\w@]){re.escape(prefix)}\d+\b", UNKNOWN_TICKET, text)
        return text


def concluding(select: Selector) -> Selector:
    """Make a selector of one action finish an open session, once its read or write has been accepted."""

    @wraps(select)
    def select_or_finish(task: Task) -> Proposal:
        last = task.last_result or {}
        if last.get("status") == "accepted" and any(tool.name == "finish" for tool in task.tools):
            if last["tool"] == "set_priority":
                return Proposal(tool="finish", arguments={"outcome": "completed"})
            if last["tool"] == "read_ticket":
                return Proposal(tool="finish", arguments={"outcome": "completed", "answer": last["result"]["priority"]})
        return select(task)

    return select_or_finish


def decisions(examples: Sequence[Example]) -> list[tuple[Desk, Proposal]]:
    """The examples that a baseline can learn from, which leaves out those that only finish."""
    found = [(Desk.of(task), call) for task, call in examples if call.tool in REQUIRED]
    if not found:
        raise MockdeskError(f"A baseline needs at least one example of {', '.join(REQUIRED)} to be fitted on.")
    return found
