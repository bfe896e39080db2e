"""The floor: an action and its arguments drawn uniformly."""

import random

from mockdesk_client.baselines.desk import PRIORITIES, REQUIRED, Desk, Selector, concluding
from mockdesk_contracts.base import digest
from mockdesk_contracts.call import Proposal
from mockdesk_contracts.task import Task


def seeded(seed: int) -> Selector:
    """A selector whose draw depends on the seed and the task's content alone, not on the order of tasks."""

    def select(task: Task) -> Proposal:
        desk = Desk.of(task)
        draw = random.Random(digest([seed, desk.turns, task.context, task.steps_left]))
        options = {"ticket_id": list(desk.tickets), "priority": list(PRIORITIES)}
        tools = [tool for tool, names in REQUIRED.items() if all(options[name] for name in names)]
        tool = draw.choice(tools)
        arguments = {name: draw.choice(options[name]) for name in REQUIRED[tool]}
        widest = max([len(tools), *(len(options[name]) for name in arguments)])
        return Proposal(tool=tool, arguments=arguments, confidence=1 / widest)

    return concluding(select)
