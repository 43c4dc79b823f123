import pytest

from memhold.client.editors.toml import TomlDocument
from memhold.errors import Invalid

OTHER = '[mcp_servers.other] # theirs\ncommand = "x"\n'


@pytest.mark.parametrize(
    "text",
    [
        "",
        '# mine\nmodel = "m"  # why\n',
        f'model = "m"\n\n{OTHER}',
        f'{OTHER}\n# About the profile\n[profiles.fast]\nmodel = "f"\n',
        f'{OTHER}\n[profiles.fast]\nmodel = "f"\n\n[mcp_servers.late]\ncommand = "y"\n',
        f"# Windows\n{OTHER}".replace("\n", "\r\n"),
        'mcp_servers = { other = { command = "x" } }\n',
        'mcp_servers.other.command = "x"\nmodel = "m"\n',
        'model = "m"',
    ],
)
def test_adding_and_removing_a_table_keeps_the_rest(text):
    document = TomlDocument(text)
    before = document.value
    document.put(("mcp_servers", "memhold", "command"), "C:\\bin\\memhold.exe")
    document.put(("mcp_servers", "memhold", "args"), ["mcp"])
    entry = {"command": "C:\\bin\\memhold.exe", "args": ["mcp"]}
    assert document.value == {**before, "mcp_servers": {**before.get("mcp_servers", {}), "memhold": entry}}
    assert document.text.count("\r") == (document.text.count("\n") if "\r" in text else 0)
    document.delete(("mcp_servers", "memhold"))
    assert document.value == before
    assert document.text.replace(" ", "").split() == text.replace(" ", "").split()


def test_removing_a_table_keeps_the_comment_above_the_next_one():
    document = TomlDocument(f'[mcp_servers.memhold]\ncommand = "m"\n\n# Do not remove\n{OTHER}')
    document.delete(("mcp_servers", "memhold"))
    assert document.text == f"# Do not remove\n{OTHER}"


def test_broken_text_is_refused_with_its_line():
    with pytest.raises(Invalid, match="line 2"):
        TomlDocument("a = 1\nb = = 2\n")
