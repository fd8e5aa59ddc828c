"""The OpenAI Agents SDK: a front desk hands off to an agent whose tools are on an MCP server."""

import sys
from pathlib import Path

from agents import Agent, Runner
from agents.mcp import MCPServerStdio, MCPServerStdioParams
from shop import PROMPT

SERVER = MCPServerStdioParams(
    command=sys.executable, args=[str(Path(__file__).with_name("mcp_server.py"))]
)


async def answer(question: str) -> str:
    async with MCPServerStdio(SERVER, client_session_timeout_seconds=60) as shop:
        support = Agent("support", instructions=PROMPT, model="gpt-4o-mini", mcp_servers=[shop])
        front = Agent("front", model="gpt-4o-mini", handoffs=[support])
        return str((await Runner.run(front, question)).final_output)
