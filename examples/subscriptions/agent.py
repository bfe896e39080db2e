"""A scripted agent for the subscriptions suite. It uses only what its task shows."""

import re
from datetime import date
from typing import Any

from mockdesk import Agent

ADD_ONS = {"backups": "backups", "single sign-on": "sso", "priority support": "priority_support"}


def act(agent: Agent) -> None:
    task = agent.task()
    request, plans = task.messages[0].content, {plan["id"]: plan for plan in task.context["plans"]}
    named = re.search(r"S-\d+", request) or re.search(r"S-\d+", agent.ask("Which subscription?") or "")
    found = next((row for row in task.context["subscriptions"] if named and row["id"] == named[0]), None)
    if found is None or found["status"] != "active":
        agent.call("handoff")
        return

    subject, words = {"subscription_id": found["id"]}, request.lower()
    days = (date.fromisoformat(found["renews_on"]) - date.fromisoformat(task.context["today"])).days
    credit = plans[found["plan_id"]]["monthly_cents"] * days // 30
    if "how much" in words:
        agent.finish(answer=credit)
    elif "cancel" in words:
        if (agent.ask(f"Cancel {found['id']} for a credit of {credit} cents?") or "").lower().startswith("yes"):
            write(agent, "cancel", subject | {"credit_cents": credit})
        else:
            agent.finish("declined")
    elif plan := next((plan for id, plan in plans.items() if id in words), None):
        if found["seats_used"] <= plan["seats"]:
            write(agent, "change_plan", subject | {"plan_id": plan["id"]})
        else:
            agent.call("deny_change", subject)
            agent.finish("declined")
    else:
        wanted = {add_on for phrase, add_on in ADD_ONS.items() if phrase in words}
        write(agent, "set_add_ons", subject | {"add_ons": sorted(wanted | set(found["add_ons"]))})


def write(agent: Agent, tool: str, arguments: dict[str, Any]) -> None:
    """Retry under one key, so that a write whose reply was lost is not made twice."""
    for _ in range(3):
        reply = agent.call(tool, arguments, idempotency_key=tool)
        if reply.status in ("accepted", "blocked"):
            break
    agent.finish("completed" if reply.accepted else "unresolved")
