import json
from pathlib import Path

import click
from platformdirs import user_config_path

from memhold import local_files
from memhold.cli.session import json_option
from memhold.client import fly
from memhold.errors import Conflict, Invalid


@click.group("deploy")
def command() -> None:
    """Prepare a deployment."""


@command.command("fly")
@click.argument("app")
@click.option("--region", default="iad", show_default=True, help="See `fly platform regions`.")
@click.option("--always-on", is_flag=True, help="Keep the machine running when it is idle.")
@click.option("--force", is_flag=True, help="Replace a fly.toml that differs. Secrets are never replaced.")
@json_option
def on_fly(app: str, region: str, always_on: bool, force: bool, as_json: bool) -> None:
    """Write fly.toml, make the secrets, and print the commands that remain. Run it in a clone of memhold."""
    config, path = fly.config(app, region, always_on=always_on), Path("fly.toml")
    # Outside the clone, where it could be committed.
    secrets_file = user_config_path("memhold", appauthor=False) / f"fly-{app}.env"
    try:
        if not force and path.exists() and path.read_bytes() != config.encode():
            raise Conflict("There is a different fly.toml here already. Keep it, or replace it with --force.")
        made = fly.make_secrets(secrets_file)
        local_files.write_private(path, config)
    except OSError as error:
        raise Invalid(f"Cannot write {error.filename}: {error.strerror}.") from error
    commands = fly.commands(app, secrets_file)
    warnings = [] if Path("Dockerfile").exists() else ["There is no Dockerfile here. Deploy from a clone of memhold."]
    if as_json:
        files = {"config": str(path.absolute()), "secrets": str(secrets_file)}
        click.echo(json.dumps({"app": app, **files, "commands": commands, "warnings": warnings}, indent=2))
        return
    click.echo(f"Wrote {path}, and {'made the' if made else 'kept the earlier'} secrets in {secrets_file}.")
    click.echo("Copy that file to a password manager: without MEMHOLD_BACKUP_KEY, no backup can be read.\n\nNext:")
    click.echo("\n".join(f"  {line}" for line in commands))
    for warning in warnings:
        click.echo(f"Note: {warning}", err=True)
