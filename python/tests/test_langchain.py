import asyncio
import json

from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command

from oncegate_client import AsyncClient, Client
from oncegate_client.langchain import async_oncegate_tools, oncegate_tools

THREAD = {"configurable": {"thread_id": "1"}}


def agent(tools, calls, saver=None):
    def model(state):
        turn = sum(each.type == "ai" for each in state["messages"])
        asked = [{"name": "create_ticket", "args": args, "id": str(turn)} for args in calls[turn : turn + 1]]
        return {"messages": [AIMessage("", tool_calls=asked)]}

    graph = StateGraph(MessagesState).add_node(model).add_node("tools", ToolNode(tools))
    graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    return graph.compile(checkpointer=saver)


def told(state):
    return [each.content for each in state["messages"] if each.type == "tool"]


def test_retries_give_one_ticket_and_forgeries_none(shop, wire, scenes):
    calls, lose, check = scenes
    tools = oncegate_tools(Client(shop.url, shop.token(), transport=wire).open_run())
    before = shop.tickets()
    lose()
    check(told(agent(tools, calls).invoke({"messages": ["Help"]})))
    assert shop.tickets() == before + 1


def test_on_asyncio(shop, wire, scenes):
    calls, lose, check = scenes

    async def play():
        tools = await async_oncegate_tools(await AsyncClient(shop.url, shop.token(), transport=wire).open_run())
        lose()
        return await agent(tools, calls).ainvoke({"messages": ["Help"]})

    check(told(asyncio.run(play())))


def test_it_interrupts_until_the_user_confirms(shop, request_id):
    saver, before = InMemorySaver(), shop.tickets()

    def host(given):
        run = Client(shop.url, shop.token()).open_run(request_id=request_id)
        return agent(oncegate_tools(run, pause=True), [{"title": "Sure"}], saver).invoke(given, THREAD)

    host({"messages": ["Help"]})
    waiting = host(Command(resume=True))["__interrupt__"][0].value
    assert shop.tickets() == before
    Client(shop.url, shop.token("confirm")).approve(waiting["operationId"], digest=waiting["approval"]["digest"])
    assert json.loads(told(host(Command(resume=True)))[0])["status"] == "succeeded"
    assert shop.tickets() == before + 1
