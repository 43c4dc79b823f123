"""The tool that an agent calls before it starts work."""

from memhold.memory.briefing import primer
from memhold.schemas.briefing import ContextRequest
from memhold.server.tools.tool import Tool

TOOLS = [
    Tool(
        name="memory_context",
        title="Brief me",
        description=(
            "Call this when a task starts, with the task as `query`, unless a primer is already in the conversation. "
            "Gives pinned memories, preferences, decisions, things to avoid, "
            "the team board, the last handoff and what matches the task."
        ),
        arguments=ContextRequest,
        run=primer.context,
        render=lambda result: result.text,
    )
]
