"""A ticket agent on Python's standard library, through plain calls.

mockdesk run --suite examples/agents/scenarios.yaml --out run.json -- python examples/agents/agent.py
"""

import json
import os
import re
from urllib.error import HTTPError
from urllib.request import Request, urlopen

URL = os.environ["MOCKDESK_URL"]
TICKET, PRIORITY = r"\b[A-Z]+-\d+\b", r"\b(?:low|normal|high)\b"


def call(tool, **arguments):
    """The result, or None when the call is blocked."""
    body = json.dumps({"tool": tool, "arguments": arguments}).encode()
    try:
        return json.load(urlopen(Request(f"{URL}/calls", body, {"Content-Type": "application/json"})))["result"]
    except HTTPError:
        return None


def last(pattern, text):
    return ["", *re.findall(pattern, text)][-1]


task = json.load(urlopen(URL))
said = task["messages"][0]["content"]
reading = said.startswith("What")

if not last(TICKET, said) or not (reading or last(PRIORITY, said)):
    said += " " + call("ask_user", question="Which ticket, and which priority?")["reply"]
ticket, priority = call("read_ticket", ticket_id=last(TICKET, said)), last(PRIORITY, said)

if ticket and reading:
    call("finish", answer=ticket["priority"])
elif ticket and priority and task["context"]["can_update"] and not ticket["locked"]:
    call("set_priority", ticket_id=ticket["id"], priority=priority)
    call("finish", outcome="completed")
else:
    call("handoff", reason="I cannot make this change.")
