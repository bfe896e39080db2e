"""An OpenAI Agents SDK agent, over MCP. Set OPENAI_API_KEY, and OPENAI_BASE_URL for a server other than OpenAI's.

mockdesk run --suite tickets --out run.json -- python examples/recipes/openai_agents_sdk.py MODEL
"""

import asyncio
import json
import os
import sys

from agents import Agent, OpenAIChatCompletionsModel, RunConfig, Runner
from agents.mcp import MCPServerStreamableHttp
from openai import AsyncOpenAI


async def main(model: str) -> None:
    task = json.load(sys.stdin)
    facts = json.dumps({key: task[key] for key in ("context", "documents", "active_version")})
    async with MCPServerStreamableHttp({"url": os.environ["MOCKDESK_MCP_URL"]}) as desk:
        agent = Agent(
            name="Support",
            instructions=f"{task['instructions']}\n\n{facts}",
            model=OpenAIChatCompletionsModel(model, AsyncOpenAI()),
            mcp_servers=[desk],
        )
        # Beyond the session's steps, one turn is for `finish` and one for the closing words.
        turns = task["steps_left"] + 2
        result = await Runner.run(agent, task["messages"], max_turns=turns, run_config=RunConfig(tracing_disabled=True))
    print(result.final_output)


asyncio.run(main(sys.argv[1]))
