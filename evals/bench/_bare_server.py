"""The load benchmark's baseline: the SDK's own server, with one tool that does nothing and no authentication."""

import socket

import uvicorn
from mcp.server.mcpserver import MCPServer


def main() -> None:
    server = MCPServer("bare", log_level=None)

    @server.tool()
    async def get_ticket(ticket_id: int) -> str:
        return str(ticket_id)

    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f'{{"event": "listening", "port": {listener.getsockname()[1]}}}', flush=True)
    app = server.streamable_http_app(streamable_http_path="/zendesk/mcp", stateless_http=True)
    uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False)).run([listener])


if __name__ == "__main__":
    main()
