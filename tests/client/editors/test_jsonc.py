import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memhold.client.editors.jsonc import JsonDocument
from memhold.errors import Invalid

ENTRY = {"command": "C:\\Users\\Zoë\\memhold.exe", "args": ["mcp"]}
SAVED_BY_PEOPLE = [
    '{\n  "servers": {\n    "other": {"url": "https://x.example//a"}\n  }\n}\n',
    '// top\n{\n\t"servers": {\n\t\t"other": 1, // why\n\t\t/* "off": 2, */\n\t},\n}',
    '{\r\n    "servers": {\r\n        "other": 1 // no comma, "}" here\r\n    }\r\n}\r\n',
    '{"servers":{"other":[1,2]},"z":null}',
    '{ "servers": { "other": 1, } }',
    '{\n  "servers": {}\n}',
    '{\n  "servers": {\n    // none yet\n  }\n}',
    '{"servers": {"shadowed": 1},\n "servers": {"other": 1e3}}',
]


@pytest.mark.parametrize("text", SAVED_BY_PEOPLE)
def test_adding_and_removing_a_member_restores_every_byte(text):
    document = JsonDocument(text)
    others = document.value["servers"]
    document.put(("servers", "memhold"), ENTRY)
    assert JsonDocument(document.text).value["servers"] == {**others, "memhold": ENTRY}
    assert ("\r\n" in text) == (document.text.count("\n") == document.text.count("\r\n") > 0)
    document.delete(("servers", "memhold"))
    assert document.text == text


def test_new_members_follow_the_files_indentation_and_leave_comments_in_place():
    document = JsonDocument('{\n\t"theme": "dark" // mine\n}\n')
    document.put(("hooks", "Stop", 0), 1)
    assert document.text == '{\n\t"theme": "dark", // mine\n\t"hooks": {\n\t\t"Stop": [\n\t\t\t1\n\t\t]\n\t}\n}\n'


@pytest.mark.parametrize("text", ["", "  \n", "// only a comment"])
def test_a_file_without_a_value_is_an_empty_object(text):
    document = JsonDocument(text)
    document.put(["a"], 1)
    assert document.text.startswith(text)
    assert JsonDocument(document.text).value == {"a": 1}


def test_a_container_that_holds_a_comment_is_not_empty():
    document = JsonDocument('{"a": {/* keep */}, "b": []}')
    document.delete(["a"], only_if_empty=True)
    document.delete(["b"], only_if_empty=True)
    assert document.text == '{"a": {/* keep */}}'


@pytest.mark.parametrize("text", ['{"a": 1', '{"a" 1}', "{'a': 1}", '{"a": 1 "b": 2}', "{} {}", "[]", "{,}", "{} /* x"])
def test_broken_text_is_refused(text):
    with pytest.raises(Invalid, match="JSON"):
        JsonDocument(text)


def test_a_refusal_gives_the_line():
    with pytest.raises(Invalid, match="line 3"):
        JsonDocument('{\n"a": 1,\n<<<<<<< HEAD\n}')


values = st.recursive(
    st.none() | st.integers() | st.text('a"/*\\{},\né', max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from("abcd"), values), st.sampled_from("abcd"), values, st.sampled_from([None, 0, 2]))
def test_strict_json_stays_strict_and_means_what_a_dict_would(start, key, value, indent):
    changed, reduced = JsonDocument(json.dumps(start, indent=indent)), JsonDocument(json.dumps(start, indent=indent))
    changed.put([key], value)
    reduced.delete([key])
    assert json.loads(changed.text) == {**start, key: value}
    assert json.loads(reduced.text) == {name: item for name, item in start.items() if name != key}
