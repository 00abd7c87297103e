"""A run's tools, for the OpenAI Agents SDK."""

import json
from collections.abc import Callable
from typing import Any

from agents import FunctionTool, RunContextWrapper, Tool
from agents.tool_context import ToolContext

from . import _answer
from ._adapter import for_model, paused
from ._answer import Answer, Json, refusal
from ._async import AsyncRun

__all__ = ["oncegate_tools"]


async def oncegate_tools(
    run: AsyncRun, *, pause: bool | Callable[[Json], object] = False, wait_seconds: float = 0
) -> list[Tool]:
    """With `pause`, a call that waits for a person is an interruption, and a function is told about it.

    Resume it in a run with the same request id.
    """
    strict = {each["function"]["name"]: each["function"]["parameters"] for each in await run.tools_for("openai")}

    def made(tool: _answer.Tool) -> FunctionTool:
        # Only the server knows whether a call must wait, so it is made when the SDK asks, and its answer kept.
        early: dict[str, Answer] = {}

        async def send(context: RunContextWrapper[Any], args: Json) -> Answer:
            return await run.call(tool.name, args, step=context.usage.requests or None, wait_seconds=wait_seconds)

        async def needs_approval(context: RunContextWrapper[Any], args: Json, call_id: str) -> bool:
            # The SDK passes arguments that it cannot parse as none at all.
            if not args and tool.input_schema.get("properties", {}).keys() - {"repeatOf"}:
                return False
            answer = await send(context, args)
            if answer.status != "awaiting_approval":
                early[call_id] = answer
            elif callable(pause):
                pause(paused(tool.name, answer))
            return answer.status == "awaiting_approval"

        async def invoke(context: ToolContext[Any], text: str) -> str:
            try:
                args = json.loads(text or "{}")
            except ValueError:
                return for_model(tool.name, refusal("invalid_arguments", "The arguments are not valid JSON."))
            kept = early.pop(context.tool_call_id, None)
            return for_model(tool.name, kept or await send(context, args))

        asks = needs_approval if pause and tool.may_need_approval else False
        return FunctionTool(tool.name, tool.description, strict[tool.name], invoke, needs_approval=asks)

    return [made(tool) for tool in await run.tools() if tool.name in strict]
