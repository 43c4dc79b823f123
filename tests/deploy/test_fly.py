import stat
import tomllib
from pathlib import Path

import pytest
import yaml

from memhold.client import fly
from memhold.server import process
from memhold.server.settings import load_settings

ROOT = Path(__file__).parents[2]


@pytest.fixture
def deploy(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return lambda *words, how=cli.json: how(None, "deploy", "fly", *words)


def test_the_files_that_it_writes_make_valid_settings(deploy, monkeypatch):
    made = deploy("acme-memory", "--region", "fra")
    config, secrets = tomllib.loads(Path("fly.toml").read_text()), Path(made["secrets"])
    variables = dict(line.split("=", 1) for line in secrets.read_text().splitlines())
    for name, value in (config["env"] | variables | {"BUCKET_NAME": "acme-memory-backups"}).items():
        monkeypatch.setenv(name, value)
    settings = load_settings()
    assert (settings.url, settings.s3_bucket) == ("https://acme-memory.fly.dev", "acme-memory-backups")
    assert settings.operator_key and config["primary_region"] == "fra"
    assert stat.S_IMODE(secrets.stat().st_mode) == 0o600
    assert not any(value in str(made) + str(config) for value in variables.values())
    assert config["mounts"]["scheduled_snapshots"] is False and config["http_service"]["checks"][0]["path"] == "/health"
    assert "no Dockerfile" in made["warnings"][0]


def test_a_second_run_keeps_the_secrets_and_an_edited_file(deploy, cli):
    secrets = Path(deploy("acme-memory")["secrets"])
    before = secrets.read_text()
    assert "--force" in deploy("acme-memory", "--always-on", how=cli.fails)
    assert "fly deploy --ha=false" in deploy("acme-memory", "--always-on", "--force", how=cli.text)
    assert secrets.read_text() == before
    assert tomllib.loads(Path("fly.toml").read_text())["http_service"]["min_machines_running"] == 1


@pytest.mark.parametrize("words", [['a"\nb'], ["../up"], ["Acme"], ["acme", "--region", 'x"y']])
def test_a_bad_name_writes_nothing(deploy, cli, tmp_path, words):
    assert "should be" in deploy(*words, how=cli.fails)
    assert list(tmp_path.iterdir()) == []


def test_the_example_the_image_and_the_compose_file_agree_with_the_server():
    example, image = (ROOT / "fly.toml.example").read_text(), (ROOT / "Dockerfile").read_text()
    assert example == fly.config("my-memhold", "iad")
    config, compose = tomllib.loads(example), yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["services"]
    grace = [config["kill_timeout"], int(compose["memhold"]["stop_grace_period"].removesuffix("s"))]
    assert min(grace) > process.GRACE_SECONDS
    port = config["http_service"]["internal_port"]
    assert f"PORT={port}" in image and compose["caddy"]["command"].endswith(f"memhold:{port}")
    assert f"MEMHOLD_DATA={config['mounts']['destination']}" in image
    assert f"ARG MODEL={load_settings().model}" in image

    sent = {line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")}
    copies = [line.split()[1:-1] for line in image.splitlines() if line.startswith("COPY") and "--from" not in line]
    assert sent == {name for names in copies for name in names} and all((ROOT / name).exists() for name in sent)
