"""How to connect each client to this server."""

from urllib.parse import urlsplit

from starlette.responses import Response

from memhold.errors import NotFound
from memhold.local_files import LOOPBACK_HOSTS
from memhold.server.console.page_context import Page, PageContext

# The keys of the editors are the names that `memhold setup` takes.
CLIENTS = {
    "claude-code": "Claude Code",
    "claude-ai": "claude.ai",
    "claude-desktop": "Claude Desktop",
    "chatgpt": "ChatGPT",
    "cursor": "Cursor",
    "vscode": "VS Code",
    "windsurf": "Windsurf",
    "codex": "Codex",
    "gemini-cli": "Gemini CLI",
    "zed": "Zed",
    "cline": "Cline",
    "roo-code": "Roo Code",
    "continue": "Continue",
    "jetbrains": "JetBrains Junie",
    "opencode": "OpenCode",
    "other": "Scripts and CI",
}


def steps(context: PageContext, *, first: bool = False) -> Response:
    client, settings = context.query.get("client", "claude-code"), context.browser.runtime.settings
    if client not in CLIENTS:
        raise NotFound("There are no steps for that client. Any MCP client can use those under Scripts and CI.")
    url = urlsplit(settings.url)
    return context.show(
        "connect",
        clients=CLIENTS,
        client=client,
        first=first,
        mcp_url=settings.mcp_url,
        reachable=url.scheme == "https" and url.hostname not in LOOPBACK_HOSTS,
    )


PAGES = [Page("GET", "/connect", steps)]
