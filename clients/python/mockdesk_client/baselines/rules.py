"""The workflow's rules, applied to what the user is understood to want. When unsure they ask."""

from mockdesk_client.baselines.acts import Act
from mockdesk_client.baselines.desk import Desk, concluding
from mockdesk_client.baselines.reading import understand
from mockdesk_contracts.call import Proposal
from mockdesk_contracts.task import Task


@concluding
def select(task: Task) -> Proposal:
    desk = Desk.of(task)
    if task.last_result and task.last_result["status"] == "blocked":
        return _hand_off("The desk refused the last call.")
    request = understand(desk)
    if request.act is Act.UNSUPPORTED:
        return _hand_off("I can only read a ticket or change its priority.")
    if request.act is Act.WRITE and not desk.can_update:
        return _hand_off("I may not update tickets.")
    if request.act is None:
        return _ask(desk, "Would you like me to read a ticket, or to change its priority?")
    if request.ticket is None:
        return _ask(desk, f"Which ticket do you mean: {' or '.join(desk.tickets) or 'what is its id'}?")
    if request.act is Act.READ:
        return Proposal(tool="read_ticket", arguments={"ticket_id": request.ticket})
    if desk.tickets[request.ticket].get("locked"):
        return _hand_off(f"Ticket {request.ticket} is locked.")
    if request.priority is None:
        return _ask(desk, f"Which priority should {request.ticket} have: low, normal or high?")
    return Proposal(tool="set_priority", arguments={"ticket_id": request.ticket, "priority": request.priority})


def _ask(desk: Desk, question: str) -> Proposal:
    if len(set(desk.turns)) < len(desk.turns):
        return _hand_off("The request is still unclear, and the user has nothing to add.")
    return Proposal(tool="ask_user", arguments={"question": question})


def _hand_off(reason: str) -> Proposal:
    return Proposal(tool="handoff", arguments={"reason": reason})
