"""Notes and calls that the tests of conflicts and upkeep share."""

import ast

COPIES = [
    "Run the database migrations before every deploy.",
    "Run the database migrations before each deploy!",
    "Before every deploy, run the database migrations.",
]
OLD, NEW = "staging DB port is 5432", "staging DB port is 6432"


def follow(agent, call):
    """Makes the call that a hint spells out."""
    parsed = ast.parse(call, mode="eval").body
    return agent.ok(parsed.func.id, **{word.arg: ast.literal_eval(word.value) for word in parsed.keywords})


def hints(agent, content, **arguments):
    return agent.ok("memory_save", content=content, **arguments)["conflicts"]


def marks(agent):
    return {hit["id"]: hit.get("conflicts") for hit in agent.ok("memory_search", query="staging port")["results"]}


def report(agent, **arguments):
    agent.settle()
    return agent.api("GET", "/report", arguments)
