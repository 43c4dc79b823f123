"""A LangGraph agent whose long-term memory is memhold. It needs the `langgraph` extra, and a key in MEMHOLD_TOKEN.

`respond` stands where your call to a language model goes, so that this runs without one.
"""

import uuid
from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore

from memhold import Client
from memhold.integrations.langgraph import MemholdStore


class State(TypedDict, total=False):
    message: str
    recalled: list[str]
    reply: str


def recall(state: State, *, store: BaseStore) -> State:
    return {"recalled": [item.value["text"] for item in store.search(("facts",), query=state["message"], limit=1)]}


def respond(state: State, *, store: BaseStore) -> State:
    if state["message"].endswith("?"):
        return {"reply": f"I recall: {state['recalled'][0]}" if state["recalled"] else "I know nothing about you yet."}
    store.put(("facts",), str(uuid.uuid4()), {"text": state["message"]})
    return {"reply": "Noted."}


graph = StateGraph(State).add_sequence([recall, respond]).add_edge(START, "recall")

with Client() as memory:
    for user, message in [
        ("ada@example.com", "I am vegetarian and I love pizza."),
        ("ada@example.com", "My dog is called Rex."),
        ("ada@example.com", "What food should I eat for dinner?"),
        ("ben@example.com", "What food should I eat for dinner?"),
    ]:
        # Whatever namespace a node asks for, the server keeps this store to this user.
        agent = graph.compile(store=MemholdStore(memory.for_user(user)))
        print(f"{user}: {message}\n  agent: {agent.invoke({'message': message})['reply']}")
