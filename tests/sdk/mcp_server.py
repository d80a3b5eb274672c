"""An MCP server built with the official Python SDK, for tests/binary/mcp_sdk.rs.

Its argument is `stdio`, `http`, `sse` or `oauth`. All but the first print the address that they serve.
"""

import base64
import secrets
import socket
import sys
import time
from typing import Any

import uvicorn
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from mcp.types import CallToolResult, TextContent

DOT = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC"


class Gate(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken]):
    """Lets everybody in. The first token is refused, so that a client has to renew it."""

    def __init__(self) -> None:
        self.clients: dict[str, OAuthClientInformationFull] = {}
        self.codes: dict[str, AuthorizationCode] = {}
        self.renewed: set[str] = set()

    async def get_client(self, client_id: str) -> OAuthClientInformationFull | None:
        return self.clients.get(client_id)

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        self.clients[str(client_info.client_id)] = client_info

    async def authorize(self, client: OAuthClientInformationFull, params: AuthorizationParams) -> str:
        code = secrets.token_hex()
        self.codes[code] = AuthorizationCode(
            code=code,
            scopes=[],
            expires_at=time.time() + 600,
            client_id=str(client.client_id),
            code_challenge=params.code_challenge,
            redirect_uri=params.redirect_uri,
            redirect_uri_provided_explicitly=True,
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> AuthorizationCode | None:
        return self.codes.pop(authorization_code, None)

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        return OAuthToken(access_token=secrets.token_hex(), refresh_token=secrets.token_hex(), expires_in=3600)

    async def load_refresh_token(self, client: OAuthClientInformationFull, refresh_token: str) -> RefreshToken | None:
        return RefreshToken(token=refresh_token, client_id=str(client.client_id), scopes=[])

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        token = secrets.token_hex()
        self.renewed.add(token)
        return OAuthToken(access_token=token, refresh_token=secrets.token_hex(), expires_in=3600)

    async def load_access_token(self, token: str) -> AccessToken | None:
        return AccessToken(token=token, client_id="any", scopes=[]) if token in self.renewed else None

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        self.renewed.discard(token.token)


def desk(**options: Any) -> MCPServer[Any]:
    server: MCPServer[Any] = MCPServer("desk", instructions="Close no ticket unasked.", log_level="ERROR", **options)

    @server.tool()
    def assign(ticket: int, owner: str | None) -> str:
        """Assigns a ticket."""
        return f"ticket {ticket} goes to {owner!r}"

    @server.tool()
    def tickets() -> CallToolResult:
        """Lists the tickets."""
        summary = TextContent(type="text", text="Found 2 tickets.")
        return CallToolResult(content=[summary], structured_content={"tickets": ["T-801", "T-802"]})

    @server.tool()
    def chart() -> Image:
        """Draws a chart."""
        return Image(data=base64.b64decode(DOT), format="png")

    @server.tool()
    def header(name: str, context: Context[Any, Any]) -> str:
        """Gives a header of this request."""
        return (context.headers or {}).get(name, "none")

    @server.prompt()
    def triage(queue: str, note: str = "") -> str:
        """Sorts a queue."""
        return f"Sort the queue {queue}. Note: {note}"

    @server.resource("desk://rules")
    def rules() -> str:
        """The house rules."""
        return "Oldest first."

    return server


def main() -> None:
    if sys.argv[1] == "stdio":
        desk().run()
        return
    listener = socket.create_server(("127.0.0.1", 0))
    base = f"http://127.0.0.1:{listener.getsockname()[1]}"
    registration = ClientRegistrationOptions(enabled=True)
    fields = {"issuer_url": base, "resource_server_url": f"{base}/mcp", "client_registration_options": registration}
    auth = AuthSettings.model_validate({**fields, "validate_token_resource": False})
    server = desk(auth_server_provider=Gate(), auth=auth) if sys.argv[1] == "oauth" else desk()
    app, path = (server.sse_app(), "sse") if sys.argv[1] == "sse" else (server.streamable_http_app(), "mcp")
    print(f"{base}/{path}", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])


if __name__ == "__main__":
    main()
