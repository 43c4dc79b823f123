"""`memhold restore` is short for `memhold backup restore`."""

from memhold.cli.commands.backup import restore

command = restore
