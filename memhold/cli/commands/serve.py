from pathlib import Path

import click

from memhold.cli.session import json_option


@click.command("serve")
@click.option("--host", help="The address to listen on. Default: MEMHOLD_HOST, or 127.0.0.1.")
@click.option("--port", type=int, help="Default: PORT, or 8502.")
@click.option("--data", type=click.Path(path_type=Path), help="The data folder. Default: MEMHOLD_DATA.")
@json_option
def command(host: str | None, port: int | None, data: Path | None, as_json: bool) -> None:
    """Run the server."""
    from memhold.server.process import serve
    from memhold.server.settings import load_settings

    serve(load_settings(host=host, port=port, data=data), as_json=as_json)
