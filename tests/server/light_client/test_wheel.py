import ast
import base64
import csv
import hashlib
import io
import re
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from memhold import __version__
from memhold.cli import audiences
from memhold.client.doctor.topics.client_version import compare
from memhold.server.light_client.wheel import EXTRAS, REQUIREMENTS, SERVER_PACKAGES, source_files, wheel
from tests.support.sign_in import Visitor, join

ROOT = Path(__file__).parents[3]


def name_of(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imported(path):
    """Each module that a file imports, and whether it does so as soon as it is imported itself."""
    tree = ast.parse(path.read_text())
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for name in [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]:
                yield name, node in tree.body


def test_the_wheel_requires_what_its_source_imports():
    """If this fails, add the package to a list in server/light_client/wheel.py."""
    providers, used = packages_distributions(), {"tzdata"}  # zoneinfo loads it
    required = set(map(name_of, REQUIREMENTS))
    for name, path in source_files().items():
        optional = name.startswith(("memhold/integrations/", "memhold/client/importing/converting/"))
        for module, at_once in imported(path) if path.suffix == ".py" else ():
            top, _, rest = module.partition(".")
            if top == "memhold":
                assert not (at_once and rest.partition(".")[0] in SERVER_PACKAGES), (name, module)
            elif top not in sys.stdlib_module_names:
                package = min(map(name_of, providers[top]), key=len)
                assert package in required or optional or not at_once, (name, module)
                used.add(package)
    assert used == required | {name_of(one) for extra in EXTRAS.values() for one in extra}


def test_its_bounds_are_those_of_the_full_package():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = {
        *project["dependencies"],
        *(one for extra in project["optional-dependencies"].values() for one in extra),
    }
    ours = [*REQUIREMENTS, *(one for extra in EXTRAS.values() for one in extra)]
    assert [one for one in ours if one.partition(";")[0] not in declared] == []


def test_the_server_hands_it_to_anyone(server):
    offer = server.anonymous.send("GET", "/client", headers={"Accept": "application/json"}).json()
    path = offer["wheel"].removeprefix(server.url)
    assert offer["version"] == __version__ and server.anonymous.send("GET", "/client").headers["location"] == path
    response = server.anonymous.send("GET", path)
    assert response.body == wheel.__wrapped__().content
    assert server.anonymous.send("GET", path, headers={"If-None-Match": response.headers["etag"]}).status == 304

    archive = zipfile.ZipFile(io.BytesIO(response.body))
    *recorded, _ = csv.reader(archive.read(f"memhold-{__version__}.dist-info/RECORD").decode().splitlines())
    assert len(recorded) == len(archive.namelist()) - 1
    for name, digest, _ in recorded:
        assert (
            base64.urlsafe_b64decode(digest.removeprefix("sha256=") + "=")
            == hashlib.sha256(archive.read(name)).digest()
        )
    tops = ("cli", "client", "schemas", "text")
    own = {p for top in tops for p in (ROOT / "memhold" / top).rglob("*.*") if "__pycache__" not in p.parts}
    assert {path.relative_to(ROOT).as_posix() for path in own} <= set(archive.namelist())
    assert not [name for name in archive.namelist() if name.split("/")[1] in SERVER_PACKAGES]


def test_the_pages_give_the_lines_to_paste(server, team):
    line = f"uv tool install --force {server.url}/client/memhold-{__version__}-py3-none-any.whl"
    invitation = team.api("POST", "/users/ben/invitation")["path"]
    for page in (
        Visitor(server.url).get(invitation),
        Visitor(server.url).get("/client"),
        join(team, "ada").get("/connect"),
    ):
        assert line in page.text and f"memhold login {server.url}" in page.text


@pytest.mark.parametrize(
    ("version", "build", "status"),
    [
        ("0.9.0", None, "warn"),
        ("0.10.0", "old", "warn"),
        ("0.10.0", "new", "pass"),
        ("0.10.0", None, "pass"),
        ("1.0.0", "x", "pass"),
    ],
)
def test_doctor_notices_a_client_that_is_behind(version, build, status):
    check = compare("https://m.example", {"version": "0.10.0", "build": "new"}, version, build)
    assert check.status == status
    assert ("https://m.example/client/memhold-0.10.0-py3-none-any.whl" in check.fix) == (status == "warn")


def test_help_groups_every_command_by_who_uses_it(cli):
    """A new command gets its place in cli/audiences.py."""
    text = cli.text(None, "--help")
    assert text.index("  login ") < text.index("  save ") < text.index("A team's admin:") < text.index("  serve ")
    assert audiences.OTHERS not in text
