import asyncio
import json

from agents import Agent, Model, ModelResponse, Runner, RunState, Usage, set_tracing_disabled
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText

from oncegate_client import AsyncClient, Client
from oncegate_client.openai_agents import oncegate_tools

set_tracing_disabled(True)


class Scripted(Model):
    def __init__(self, calls):
        self.calls, self.told = calls, []

    async def get_response(self, system_instructions, input, *_, **__):
        self.told = [each["output"] for each in input if each.get("type") == "function_call_output"]
        turn = len(self.told)
        if turn < len(self.calls):
            arguments = json.dumps(self.calls[turn])
            said = ResponseFunctionToolCall(
                type="function_call", name="create_ticket", call_id=str(turn), arguments=arguments
            )
        else:
            text = ResponseOutputText(type="output_text", text="Done.", annotations=[])
            said = ResponseOutputMessage(id="1", type="message", role="assistant", status="completed", content=[text])
        return ModelResponse([said], Usage(requests=1), None)

    def stream_response(self, *_, **__):
        raise NotImplementedError


def test_retries_give_one_ticket_and_forgeries_none(shop, wire, scenes):
    calls, lose, check = scenes
    model, before = Scripted(calls), shop.tickets()

    async def play():
        tools = await oncegate_tools(await AsyncClient(shop.url, shop.token(), transport=wire).open_run(), pause=True)
        lose()
        await Runner.run(Agent("Support", model=model, tools=tools), "Help")

    asyncio.run(play())
    check(model.told)
    assert shop.tickets() == before + 1


def test_it_is_interrupted_until_the_user_confirms(shop, request_id):
    waiting, before = [], shop.tickets()

    async def host(saved=None):
        async with AsyncClient(shop.url, shop.token()) as client:
            tools = await oncegate_tools(await client.open_run(request_id=request_id), pause=waiting.append)
            agent = Agent("Support", model=Scripted([{"title": "Sure"}]), tools=tools)
            result = await Runner.run(agent, await RunState.from_string(agent, saved) if saved else "Help")
        if saved:
            return json.loads(agent.model.told[0])["status"]
        state = result.to_state()
        state.approve(result.interruptions[0])
        return state.to_string()

    saved = asyncio.run(host())
    assert (asyncio.run(host(saved)), shop.tickets()) == ("awaiting_approval", before)
    Client(shop.url, shop.token("confirm")).approve(waiting[0]["operationId"], digest=waiting[0]["approval"]["digest"])
    assert [asyncio.run(host(saved)) for _ in range(2)] == ["succeeded", "succeeded"]
    assert shop.tickets() == before + 1
