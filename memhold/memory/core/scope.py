"""Keeps other projects out of what is compared with a save or a prompt."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from memhold.engine.index.filtering import selected
from memhold.engine.index.memory_table import Mask
from memhold.engine.index.postings import parse_ids
from memhold.engine.index.readable import ReadableIndex
from memhold.memory.core import projects
from memhold.storage.interface import Tx
from memhold.storage.records import Selection
from memhold.storage.vault import standing


def namespaces_for(project: str | None, readable: Iterable[str]) -> tuple[str, ...]:
    """The project's own, and those of no project. Without a project, all."""
    return tuple(name for name in readable if project is None or projects.of_namespace(name) in (None, project))


def of_other_projects(tx: Tx, readable: ReadableIndex, selection: Selection, project: str | None) -> Mask:
    """The memories that a namespace or a tag ties to a project, unless to this one."""
    table = readable.index.memories
    homes = {name: projects.of_namespace(name) for name in selection.namespaces}
    tagged = np.isin(table.id, parse_ids(standing.project_tagged_ids(tx)))
    if project and tagged.any():
        tagged &= ~selected(tx, readable, replace(selection, tags=(projects.TAG + project,)))
    in_none = table.named(table.namespace, [name for name, home in homes.items() if home is None])
    in_other = table.named(table.namespace, [name for name, home in homes.items() if home not in (None, project)])
    other: Mask = in_other | (in_none & tagged)
    return other
