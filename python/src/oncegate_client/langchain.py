"""A run's tools, for LangChain and LangGraph."""

from typing import Any

from langchain_core.tools import BaseTool, StructuredTool

from ._adapter import for_model, paused
from ._answer import Answer, Json, Tool
from ._async import AsyncRun
from ._sync import Run

__all__ = ["async_oncegate_tools", "oncegate_tools"]


def _told(tool: Tool, answer: Answer, pause: bool) -> str:
    if pause and answer.status == "awaiting_approval":
        from langgraph.types import interrupt

        # It returns once for each earlier resume, and then raises. No value that it returns decides anything.
        while True:
            interrupt(paused(tool.name, answer))
    return for_model(tool.name, answer)


class _Passing(StructuredTool):
    """Hands the arguments on as one value, so that none can pass for a parameter of LangChain's, such as `config`."""

    def _to_args_and_kwargs(self, tool_input: Any, tool_call_id: str | None) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (tool_input,), {}


def _schemas(listing: list[Json]) -> Json:
    """By name, from the listing for Gemini. LangChain translates nothing, and that is the narrowest dialect."""
    declared = (each for group in listing for each in group["functionDeclarations"])
    return {each["name"]: each.get("parameters", {"type": "object", "properties": {}}) for each in declared}


def _tool(tool: Tool, schemas: Json, **function: Any) -> BaseTool:
    # Given as JSON Schema, the arguments are not checked here: the server decodes, refuses and counts every call.
    return _Passing(name=tool.name, description=tool.description, args_schema=schemas[tool.name], **function)


def oncegate_tools(run: Run, *, pause: bool = False, wait_seconds: float = 0) -> list[BaseTool]:
    """With `pause`, a call that waits for a person interrupts the graph. Resume with the same request id."""

    def made(tool: Tool) -> BaseTool:
        def call(args: Any) -> str:
            return _told(tool, run.call(tool.name, args, wait_seconds=wait_seconds), pause)

        return _tool(tool, schemas, func=call)

    schemas = _schemas(run.tools_for("gemini"))
    return [made(tool) for tool in run.tools() if tool.name in schemas]


async def async_oncegate_tools(run: AsyncRun, *, pause: bool = False, wait_seconds: float = 0) -> list[BaseTool]:
    """The same, for a graph that runs on asyncio."""

    def made(tool: Tool) -> BaseTool:
        async def call(args: Any) -> str:
            return _told(tool, await run.call(tool.name, args, wait_seconds=wait_seconds), pause)

        return _tool(tool, schemas, coroutine=call)

    schemas = _schemas(await run.tools_for("gemini"))
    return [made(tool) for tool in await run.tools() if tool.name in schemas]
