import json
import sys
from pathlib import Path
from typing import Literal

import click

from memhold.cli.session import json_option


@click.command("migrate")
@click.option("--to", type=click.Choice(["postgres", "sqlite"]), required=True, help="Where the copy goes.")
@click.option("--data", type=click.Path(path_type=Path), help="The data folder. Default: MEMHOLD_DATA.")
@click.option("--database-url", metavar="URL", help="The PostgreSQL database. Default: MEMHOLD_DATABASE_URL.")
@json_option
def command(to: Literal["postgres", "sqlite"], data: Path | None, database_url: str | None, as_json: bool) -> None:
    """Copy a whole installation from SQLite to PostgreSQL, or back.

    Stop the server first. The target must be empty, and the source is left as it is. Ids, keys and sign-ins are kept,
    and every value is read back and compared.
    """
    from memhold.server.migration import migrate
    from memhold.server.settings import load_settings

    def report(done: int, total: int) -> None:
        if sys.stderr.isatty() or done % 100 == 99:
            click.echo(f"Copying tenant {done + 1:,} of {total:,}", err=True)

    result = migrate(load_settings(data=data, database_url=database_url, MEMHOLD_S3_BUCKET=""), to, report)
    counts = f"tenants: {result.tenants:,}, memories: {result.memories:,}, rows: {result.rows:,}"
    place = "PostgreSQL" if to == "postgres" else result.data
    text = "\n".join([f"Copied to {place}, and verified ({counts}).", *result.next])
    click.echo(json.dumps(result.as_json(), indent=2) if as_json else text)
