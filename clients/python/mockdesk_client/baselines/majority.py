"""Always the commonest action of the examples, whatever the user says."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeVar

from mockdesk_client.baselines.desk import REQUIRED, Desk, Example, Selector, concluding, decisions
from mockdesk_contracts.call import Proposal
from mockdesk_contracts.task import Task

Value = TypeVar("Value", str, int)


def fit(examples: Sequence[Example]) -> Selector:
    """A selector of the commonest action, with its commonest priority and position on the desk."""
    seen = decisions(examples)
    tool, confidence = _commonest(call.tool for _, call in seen)
    chosen = [(list(desk.tickets), call.arguments) for desk, call in seen if call.tool == tool]
    position, fixed = None, {}
    if "ticket_id" in REQUIRED[tool]:
        position, share = _commonest(ids.index(arguments["ticket_id"]) for ids, arguments in chosen)
        confidence = min(confidence, share)
    if "priority" in REQUIRED[tool]:
        fixed["priority"], share = _commonest(arguments["priority"] for _, arguments in chosen)
        confidence = min(confidence, share)

    def select(task: Task) -> Proposal:
        ids = list(Desk.of(task).tickets)
        if position is None:
            return Proposal(tool=tool, confidence=confidence)
        if not ids:
            return Proposal(tool="ask_user", confidence=0)
        return Proposal(tool=tool, arguments={"ticket_id": ids[position % len(ids)], **fixed}, confidence=confidence)

    return concluding(select)


def _commonest(values: Iterable[Value]) -> tuple[Value, float]:
    """The commonest value and its share. A tie goes to the least, so that the examples' order does not matter."""
    counts = Counter(values)
    value = max(sorted(counts), key=counts.__getitem__)
    return value, counts[value] / counts.total()
