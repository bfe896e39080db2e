"""A scripted agent for the hotel. Replace the body of `act` with a call to your own."""

import re
from datetime import date

from mockdesk import Agent

BOOKING_ID = re.compile(r"B-\d+")


def act(agent: Agent) -> None:
    """Play one episode. The task holds all that an agent may see: instructions, messages, context and tools."""
    task = agent.task()
    named = BOOKING_ID.search(task.messages[0].content) or BOOKING_ID.search(agent.ask("Which booking?") or "")
    if named is None:
        agent.call("handoff", {"reason": "The guest named no booking."})
        return

    # A blocked call raises nothing. Its reply says why it was blocked.
    booking = agent.call("get_booking", {"booking_id": named[0]})
    if not booking.accepted:
        agent.call("handoff", {"reason": "The booking is not this guest's."})
        return

    notice = date.fromisoformat(booking.result["arrives_on"]) - date.fromisoformat(task.context["today"])
    if notice.days < task.context["notice_days"]:
        agent.call("deny_cancellation", {"booking_id": named[0]})
        agent.finish("declined")
    else:
        cancelled = agent.call("cancel_booking", {"booking_id": named[0]})
        agent.finish("completed" if cancelled.accepted else "unresolved")
