import pytest

from memhold.server.tools.catalog import all_tools


def test_two_saves_with_a_null_key_both_stay(ada):
    unset = {"title": "null", "key": "null", "tags": ["null"], "namespace": "None", "supersedes": "undefined"}
    first = ada.call("memory_save", content="Invoices go out on the first", **unset)
    second = ada.save("The VPN certificate renews in June", **unset)
    assert ada.timeline() == [second, first.data["id"]]
    (warning,) = first.data["warnings"]
    assert all(f"`{name}`" in warning for name in unset) and warning in first.text
    stored = ada.ok("memory_get", id=second)
    assert (stored["key"], stored["tags"], stored["namespace"]) == (None, [], "users/ada") and stored["title"] != "null"
    found = ada.ok("memory_search", query="VPN certificate", namespace="null")
    assert found["results"][0]["id"] == second and "`namespace`" in found["warnings"][0]


@pytest.mark.parametrize("placeholder", ["", " ", "null", " NULL ", "None", "undefined"])
@pytest.mark.parametrize("tool", all_tools().values(), ids=all_tools())
def test_a_placeholder_in_any_optional_argument_means_absent(tool, placeholder):
    schema = tool.listing["inputSchema"]
    required = {name: schema["properties"][name].get("enum", ["1"])[0] for name in schema.get("required", ())}
    kept = {*required, "content", "query", *(() if placeholder.strip() else tool.clearable)}
    filled = {name: placeholder for name in schema["properties"] if name not in kept}
    request, warnings = tool.parse(required | filled)
    assert request == tool.parse(required).request
    assert bool(warnings) == bool(filled and placeholder.strip())


def test_the_api_treats_them_alike(ada):
    saved = ada.api("POST", "/tools/memory_save", {"content": "The van is green", "namespace": "", "key": "null"})
    assert saved["result"]["namespace"] == "users/ada" and "`key`" in saved["result"]["warnings"][0]


def test_content_queries_and_a_tag_among_others_stay_literal(ada):
    memory_id = ada.save("null", tags=["sql", "null"])
    assert ada.ok("memory_get", id=memory_id).items() >= {"content": "null", "tags": ["sql", "null"]}.items()
    assert ada.search("null") == [memory_id] and ada.search("null", tags=["none"]) == []
    ada.ok("memory_update", id=memory_id, content="None")
    assert ada.ok("memory_get", id=memory_id)["content"] == "None"
    assert "Unknown argument" in ada.refused("memory_save", content="x", colour="")


def test_an_empty_value_clears_a_field_and_a_null_word_leaves_it(ada):
    fields = {"title": "Van", "tags": ["fleet"], "session": "s1", "key": "van", "expires_at": "30d"}
    memory_id = ada.save("The van is green", **fields)
    left = ada.ok("memory_update", id=memory_id, content="The van is red", **dict.fromkeys(fields, "null"))
    assert 'pass ""' in left["warnings"][0] and all(map(ada.ok("memory_get", id=memory_id).get, fields))
    assert ada.ok("memory_update", id=memory_id, key="")["warnings"] == []
    mixed = ada.ok("memory_update", id=memory_id, namespace="", **dict.fromkeys(fields, ""))
    assert "clears a field" in mixed["warnings"][0]
    stored = ada.ok("memory_get", id=memory_id)
    assert [stored[name] for name in fields] == ["The van is red", [], None, None, None]
