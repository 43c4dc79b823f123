"""Nothing that a user can call or set is missing from the manual, and the manual's links lead somewhere."""

import re
from pathlib import Path

import click
import pytest

from memhold.cli.main import cli
from memhold.server.settings import Settings
from memhold.server.tools.catalog import all_tools

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "benchmarks/README.md"]


def page(name):
    return (ROOT / "docs" / name).read_text()


def commands(group=cli, path=()):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield from commands(command, (*path, name)) if isinstance(command, click.Group) else [((*path, name), command)]


def test_every_tool_and_argument_is_documented():
    text = page("tools.md")
    filters = re.search(r"The filters are.*?\.\n\n", text, re.DOTALL)[0]
    rows = [line for line in text.splitlines() if line.startswith("| `")]
    for name, tool in all_tools().items():
        row = next((row for row in rows if f"`{name}`" in row.split("|")[1]), "")
        row = row.replace("the filters", filters).replace("the fields of a save", rows[0])
        assert [word for word in (name, *tool.arguments.model_fields) if f"`{word}`" not in row] == [], name


def test_every_command_is_documented_and_has_help():
    text = page("commands.md")
    assert [path for path, command in commands() if f"`{' '.join(path)}`" not in text or not command.help] == []


def test_every_setting_is_documented():
    names = set()
    for name, field in Settings.model_fields.items():
        alias = field.validation_alias or f"MEMHOLD_{name.upper()}"
        names.update(getattr(alias, "choices", [alias]))
    for source in (ROOT / "memhold").rglob("*.py"):
        names.update(re.findall(r"\bMEMHOLD_[A-Z0-9_]+\b", source.read_text()))
    assert [name for name in sorted(names) if f"`{name}`" not in page("settings.md")] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [path.name for path in ROOT.glob("docs/*.md") if f"(docs/{path.name})" not in readme] == []


def test_pages_that_the_source_names_exist():
    sources = [*ROOT.glob("memhold/**/*.py"), *ROOT.glob("benchmarks/*.py"), *ROOT.glob("deploy/**/*.*")]
    named = {name for path in sources for name in re.findall(r"\bdocs/[\w-]+\.md", path.read_text())}
    assert named and [name for name in sorted(named) if not (ROOT / name).exists()] == []


def test_source_files_that_the_manual_names_exist():
    text = "".join(path.read_text() for path in PAGES)
    named = set(re.findall(r"`((?:memhold|memory|server|storage|tests|deploy|benchmarks|\.ci)/[\w./-]*)`", text))
    assert (
        named and [name for name in named if not any((top / name).exists() for top in (ROOT, ROOT / "memhold"))] == []
    )


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", path.read_text(), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
