"""Keeps other projects out of what is compared with a save or a prompt."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from memhold.engine.index.filtering import selected
from memhold.engine.index.postings import parse_ids
from memhold.engine.index.readable import ReadableIndex
from memhold.engine.index.vault_index import Mask, among
from memhold.memory.core import projects
from memhold.storage.interface import Tx
from memhold.storage.records import Selection
from memhold.storage.vault import standing


def namespaces_for(project: str | None, readable: Iterable[str]) -> tuple[str, ...]:
    """The project's own, and those of no project. Without a project, all."""
    return tuple(name for name in readable if project is None or projects.of_namespace(name) in (None, project))


def of_other_projects(tx: Tx, readable: ReadableIndex, selection: Selection, project: str | None) -> Mask:
    """The rows of memories that a namespace or a tag ties to a project, unless to this one."""
    index = readable.index
    homes = {index.names.get(name, -1): projects.of_namespace(name) for name in selection.namespaces}
    tagged = np.isin(index.memory_id, parse_ids(standing.project_tagged_ids(tx)))
    if project and tagged.any():
        tagged &= ~selected(tx, readable, replace(selection, tags=(projects.TAG + project,)))
    in_none = among(index.namespace, [code for code, home in homes.items() if home is None])
    in_other = among(index.namespace, [code for code, home in homes.items() if home not in (None, project)])
    other: Mask = in_other | (in_none & tagged)
    return other
