"""Exports through the command, and what survives importing them again."""

import json
import stat

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from memhold.memory.transfer import exporting
from memhold.schemas.content_types import TRAITS
from tests.conftest import Cli

STAMPS = {"id", "author", "editor", "created_at", "updated_at", "source"}

characters = st.characters(exclude_categories=["Cs"], exclude_characters="\0")
texts = st.text(characters, min_size=1, max_size=30).filter(str.strip) | st.sampled_from(["Same", "a\r\nb\u2028 "])
labels = st.none() | st.sampled_from(["one", "Zwei drei", "é"])
fields = st.fixed_dictionaries(
    {"content": texts},
    optional={
        "title": texts,
        "content_type": st.sampled_from(sorted(TRAITS)),
        "namespace": st.sampled_from(["shared", "projects/heron", "users/ada"]),
        "tags": st.lists(texts, max_size=3),
        "occurred_at": st.sampled_from(["1969-07-20T20:17:40.123Z", "2026-01-05"]),
        "expires_at": st.just("30d"),
        "session": labels,
        "key": labels,
    },
)
ids = st.integers(1, 5)
steps = st.one_of(
    st.tuples(st.just("memory_save"), fields),
    st.tuples(st.just("memory_save"), st.fixed_dictionaries({"content": texts, "supersedes": ids})),
    st.tuples(st.just("memory_update"), st.builds(lambda one, rest: {"id": one, **rest}, ids, fields)),
    st.tuples(st.just("memory_update"), st.fixed_dictionaries({"id": ids, "restore": st.just(True)})),
    st.tuples(
        st.just("memory_link"),
        st.fixed_dictionaries(
            {"source_id": ids, "target_id": ids, "relation": st.sampled_from(["related", "part-of"])}
        ),
    ),
    st.tuples(st.sampled_from(["memory_pin", "memory_forget"]), st.fixed_dictionaries({"id": ids})),
)


def memories_in(text):
    header, *memories, end = map(json.loads, text.splitlines())
    assert (header["format"], header["version"], end) == ("memhold", 1, {"kind": "end", "memories": len(memories)})
    return memories


def unstamped(memories):
    """Without what an import by an agent sets anew, and with positions in place of ids."""
    position = {memory["id"]: number for number, memory in enumerate(memories)}

    def strip(value):
        if isinstance(value, list):
            return [strip(one) for one in value]
        if not isinstance(value, dict):
            return value
        kept = {name: strip(inner) for name, inner in value.items() if name not in STAMPS}
        return kept | {name: position.get(value[name]) for name in ("to", "superseded_by") if name in value}

    return strip(memories)


@settings(max_examples=15)
@given(st.lists(fields, min_size=3, max_size=4), st.lists(steps, min_size=4, max_size=12))
def test_export_then_import_loses_nothing(server, first_saves, later):
    cli, team = Cli(), server.team()
    ada = team.agent("ada-code", "ada")
    for tool, arguments in [*(("memory_save", one) for one in first_saves), *later]:
        ada.call(tool, **arguments)
    exported = cli.text(ada, "export", "-")
    whole = cli.text(server.operator, "export", "-", "--tenant", team.name)
    if not memories_in(exported):
        return

    twin = server.team().agent("other", "ada")
    cli.json(twin, "import", "-", stdin=exported)
    assert unstamped(memories_in(cli.text(twin, "export", "-"))) == unstamped(memories_in(exported))

    copy = server.team().name
    cli.json(server.operator, "import", "-", "--tenant", copy, stdin=whole)
    assert cli.text(server.operator, "export", "-", "--tenant", copy) == whole.replace(team.name, copy, 1)

    for holder in (ada, twin):
        assert cli.json(holder, "import", "-", stdin=exported)["imported"] == 0


def test_an_export_holds_what_the_caller_may_read_and_nothing_forgotten(cli, ada, ben, tmp_path):
    moved = ada.save("A private draft")
    ada.ok("memory_update", id=moved, content="The public text", namespace="shared")
    ada.ok("memory_link", source_id=moved, target_id=ada.save("A private note"))
    ada.ok("memory_forget", id=ada.save("The locker word is quince", namespace="shared"))
    ben.save("In a project", namespace="projects/heron")

    assert cli.json(ben, "export", tmp_path / "out.jsonl")["exported"] == 2
    text = (tmp_path / "out.jsonl").read_text()
    assert stat.S_IMODE((tmp_path / "out.jsonl").stat().st_mode) == 0o600
    assert not any(word in text for word in ("private", "quince", "users/ada", '"to"'))
    assert list(ben.client.stream("GET", "/export")) == [json.loads(line) for line in text.splitlines()]
    assert "private" not in cli.text(ada, "export", "-", "-n", "shared")
    assert [memory["content"] for memory in memories_in(cli.text(ada, "export", "-", "-n", "projects/*"))] == [
        "In a project"
    ]
    assert "may not read" in cli.fails(ben, "export", tmp_path / "out.jsonl", "-n", "users/ada")
    assert (tmp_path / "out.jsonl").read_text() == text


def test_private_memories_and_drafts_stay_private_under_another_name(cli, server, ada):
    ada.save("Mine alone")
    ada.ok("memory_update", id=ada.save("A private draft"), content="The public text", namespace="shared")
    elsewhere = server.team()
    cy, di = elsewhere.agent("cy-code", "cy"), elsewhere.agent("di-code", "di")
    cli.json(cy, "import", "-", stdin=cli.text(ada, "export", "-"))
    mine, public = memories_in(cli.text(cy, "export", "-"))
    assert (mine["namespace"], mine["source"], public["revisions"][0]["namespace"]) == (
        "users/cy",
        "memhold, by ada-code",
        "users/cy",
    )
    assert [(one["content"], one["revisions"]) for one in memories_in(cli.text(di, "export", "-"))] == [
        ("The public text", [])
    ]


def test_a_whole_tenant_brings_its_people_and_access_rules(cli, server, team, ada, ben):
    team.api("POST", "/groups", name="leads")
    team.api("POST", "/groups/leads/members", member="ada")
    team.grant("*", "projects/secret", "none")
    team.grant("group:leads", "projects/secret", "write")
    ada.save("For leads", namespace="projects/secret")
    ben.save("Ben's own")
    ben.ok("memory_forget", id=ben.save("Gone"), erase=True)
    whole = cli.text(server.operator, "export", "-", "--tenant", team.name)

    copy = server.team()
    assert cli.json(server.operator, "import", "-", "--tenant", copy.name, stdin=whole)["imported"] == 2
    copy._people |= {"ada", "ben"}
    new_ada, new_ben = copy.agent("ada-code", "ada"), copy.agent("ben-code", "ben")
    assert (new_ada.timeline(), new_ben.timeline(), new_ben.save("Next")) == ([1], [2], 4)
    assert new_ada.ok("memory_forget", id=1, erase=True)["status"] == "erased"
    again = cli.run(server.operator, "import", "-", "--tenant", copy.name, stdin=whole)
    assert "belonged to a memory that was erased" in again.stdout
    assert "operator key" in cli.fails(ada, "export", "-", "--whole-tenant")


def test_a_history_larger_than_a_request_arrives_whole(cli, server, ada):
    memory = ada.save("Draft 0")
    for number in range(1, 5):
        ada.ok("memory_update", id=memory, content=f"Draft {number}" + " " * 200_000)
    exported = cli.text(ada, "export", "-")
    twin = server.team().agent("other", "ada")
    cli.json(twin, "import", "-", stdin=exported)
    assert unstamped(memories_in(cli.text(twin, "export", "-"))) == unstamped(memories_in(exported))


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*.md")}


def test_markdown_has_an_index_entities_and_links_that_all_resolve(cli, server, ada, tmp_path):
    old = ada.save("Billing runs on Redis", title="Queue", namespace="shared", tags=["Ops"])
    new = ada.save("The invoicer runs on PostgreSQL", title="Queue", supersedes=[old], content_type="decision")
    card = ada.save("Billing\nAlso known as: the invoicer", title="Billing", key="entity:billing", namespace="shared")
    ada.ok("memory_link", source_id=new, target_id=card, relation="part-of")
    cli.json(ada, "export", tmp_path, "--format", "markdown")
    files = files_in(tmp_path)
    assert {"index.md", "namespaces/shared.md", "entities/Ops.md", "memories/shared/Queue (2).md"} <= set(files)
    assert all(f"Queue ({number})" in files["entities/Billing.md"] for number in (old, new))
    targets = [part.split("]]")[0].split("|")[0] for text in files.values() for part in text.split("[[")[1:]]
    assert {f"{target}.md" for target in targets} == set(files) - {"index.md"}

    twin = server.team().agent("other", "ada")
    assert cli.json(twin, "import", tmp_path)["links"] == 2
    before, after = (unstamped(memories_in(cli.text(agent, "export", "-"))) for agent in (ada, twin))
    same = ("content", "title", "content_type", "tags", "namespace", "occurred_at", "key", "superseded")
    assert sorted(str([one[name] for name in same]) for one in after) == sorted(
        str([one[name] for name in same]) for one in before
    )


@pytest.mark.parametrize("title", ["../../up", "CON", "a\n---\nb: c", '<b>]] | "x"\x85', "長" * 300, "..."])
def test_markdown_names_are_safe_and_titles_stay_text(cli, ada, tmp_path, title):
    ada.save("Text", title=title, tags=[title[:60]], namespace="projects/.git")
    cli.json(ada, "export", tmp_path / "out", "--format", "markdown")
    files = files_in(tmp_path)
    assert len(files) == 4
    for name in files:
        assert name.startswith("out/") and not set(name) & set('<>:"|?*#[]\\\n')
        assert all(part[0] != "." and len(part.encode()) < 150 and part != "CON.md" for part in name.split("/"))
    note = next(text for name, text in files.items() if "/memories/" in name)
    assert yaml.safe_load(note.split("\n---\n")[0])["title"] == title
    assert "<b>" not in files["out/index.md"] + files["out/namespaces/projects+.git.md"]


def test_markdown_is_stable_and_touches_only_its_own_files(cli, ada, tmp_path):
    ada.save("Stays")
    gone = ada.save("The locker word is quince", tags=["locker"])
    cli.json(ada, "export", tmp_path, "--format", "markdown")
    (tmp_path / "memories/mine.md").write_text("My own note")
    assert cli.json(ada, "export", tmp_path, "--format", "markdown")["written"] == 0
    ada.ok("memory_forget", id=gone)
    assert cli.json(ada, "export", tmp_path, "--format", "markdown")["removed"] == 2
    assert "locker" not in str(files_in(tmp_path))
    assert files_in(tmp_path)["memories/mine.md"] == "My own note"
    (tmp_path / "index.md").write_text("My own index")
    assert "in the way" in cli.fails(ada, "export", tmp_path, "--format", "markdown")


def test_a_memory_whose_successor_is_not_exported_stays_superseded_until_brought_back(cli, server, ada):
    old = ada.save("Jobs run on Redis")
    ada.ok("memory_forget", id=ada.save("Jobs run on PostgreSQL", supersedes=[old]), erase=True)
    twin = server.team().agent("other", "ada")
    cli.json(twin, "import", "-", stdin=cli.text(ada, "export", "-"))
    assert twin.search("Redis") == ada.search("Redis")
    assert "#-1" not in twin.call("memory_get", id=1, history=True).text
    assert twin.ok("memory_get", id=1).get("superseded_by") == ada.ok("memory_get", id=1).get("superseded_by")
    twin.ok("memory_update", id=1, restore=True)
    assert twin.search("Redis") == [1]


def test_a_page_counts_the_earlier_revisions_of_a_memory_that_is_now_short(ada):
    note = ada.save("-" * 250_000)
    for number in range(exporting.PAGE_BYTES // 250_000):
        ada.ok("memory_pin", id=note, pinned=number % 2 == 0)
    ada.ok("memory_update", id=note, content="short")
    ada.save("the next one")
    page = ada.api("POST", "/export/page", {})
    assert (len(page["memories"]), page["next"]) == (1, note)
