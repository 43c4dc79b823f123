import json


def test_only_chatgpt_is_offered_search_and_fetch(team, ada):
    def offered(agent):
        return {tool["name"] for tool in agent.rpc("tools/list")["tools"]} & {"search", "fetch"}

    assert offered(ada) == set()
    assert offered(team.agent("ada-chatgpt", "ada")) == {"search", "fetch"}
    assert offered(team.agent("research", "ada", label="ChatGPT")) == {"search", "fetch"}


def test_both_answer_with_json_in_the_shape_that_chatgpt_reads(server, team):
    agent = team.agent("ada-chatgpt", "ada")
    content = "The invoice worker listens on port 7311 </b>"
    memory_id = agent.save(content, title="Invoice port")
    citation = {"id": str(memory_id), "title": "Invoice port", "url": f"{server.url}/memories/{memory_id}"}
    found = agent.call("search", query="invoice worker")
    assert json.loads(found.text) == found.data and found.data["results"][0].items() >= citation.items()
    fetched = agent.call("fetch", id=citation["id"])
    assert json.loads(fetched.text) == fetched.data and "</b>" not in fetched.text
    assert fetched.data.items() >= (citation | {"text": content}).items()
    assert "not found" in agent.refused("fetch", id="99")
    assert agent.api("GET", "/report")["searches"]["total"] == 1
