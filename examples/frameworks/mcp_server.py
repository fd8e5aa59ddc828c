"""The shop's search and tool, as an MCP server."""

from mcp.server import MCPServer
from mcp.types import ToolAnnotations
from shop import get_order, search_policies

server = MCPServer("shop", log_level="CRITICAL")
for tool in (search_policies, get_order):
    server.add_tool(tool, annotations=ToolAnnotations(read_only_hint=True))

if __name__ == "__main__":
    server.run()
