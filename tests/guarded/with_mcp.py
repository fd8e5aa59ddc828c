import contextlib
import sys
from pathlib import Path

from mcp import Client, ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.types import ToolAnnotations

from guarded import shop

SERVER = {"command": sys.executable, "args": [str(Path(__file__).with_name("server.py"))]}


@contextlib.asynccontextmanager
async def connected():
    client = stdio_client(StdioServerParameters(**SERVER), errlog=sys.__stderr__)
    async with client as streams, ClientSession(*streams) as session:
        await session.initialize()
        yield session


@contextlib.asynccontextmanager
async def in_process():
    """A session that has listed the tools of a server in this process, which is quick to start."""
    from mcp.server import MCPServer

    server = MCPServer("shop", log_level="ERROR")
    server.add_tool(shop.search_policies, annotations=ToolAnnotations(read_only_hint=True))
    async with Client(server) as client:
        await client.list_tools()
        yield


async def answer(question):
    results = []
    async with connected() as session:
        while not isinstance(move := shop.next_move(question, results), str):
            results.append([block.text for block in (await session.call_tool(*move)).content])
    return move
