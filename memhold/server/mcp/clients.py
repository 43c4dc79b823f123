"""Recognises the clients that refuse a large tool result.

`/mcp` keeps no session, so what a client said in `initialize` is gone by the time of a call. Each request is judged
by itself. An agent's name is not used: a script may hold the same key, and must get whole replies.
"""

import re
from collections.abc import Mapping
from typing import Any

from memhold.auth.principals import Principal

# Claude Code takes 50,000 characters or 25,000 tokens, and claude.ai about 150,000 characters. One limit serves both,
# because Claude Code also calls through claude.ai's connectors. Bytes follow tokens better than characters do.
CLAUDE_RESULT_BYTES = 32_000

_CLAUDE = re.compile(r"(?i)(?:anthropic/)?claude(?:[- .]?(?:code|ai|user|desktop))?(?:$|[/ ])")
_CLIENT_INFO = "io.modelcontextprotocol/clientInfo"  # on every request from protocol 2026-07-28
_CLAUDE_CODE_CALL = "claudecode/toolUseId"  # also arrives through a bridge, which has a User-Agent of its own


def result_limit(principal: Principal, user_agent: str, meta: Mapping[str, Any]) -> int | None:
    """The most bytes that a result may have, or None for no limit."""
    info, credential = meta.get(_CLIENT_INFO), principal.credential
    names = (
        user_agent,
        info.get("name") if isinstance(info, dict) else None,
        credential.label if credential and credential.kind == "oauth" else None,  # the name that the client registered
    )
    is_claude = _CLAUDE_CODE_CALL in meta or any(isinstance(name, str) and _CLAUDE.match(name) for name in names)
    return CLAUDE_RESULT_BYTES if is_claude else None
