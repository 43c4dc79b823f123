"""A vault as two years of a team's work might leave it, in any size: everything in it grows with the size.

Embedding 100,000 texts takes too long. So each memory is one of about 600 engineering notes with a ticket, a service
and a name added, and has that note's vector with a little noise.
"""

from dataclasses import replace
from random import Random

import numpy as np

from benchmarks.conflicts import DATA, labelled_pairs
from memhold.auth.principals import Principal
from memhold.clock import DAY
from memhold.engine.index import indexing
from memhold.memory.conflicts import compare
from memhold.memory.core.services import Services
from memhold.memory.core.writer import Writer, writing
from memhold.storage.records import Author, Memory
from memhold.storage.vault import counters, memories, pairs, search, upkeep, uses

NAMESPACES = (
    ["shared"] * 3 + [f"projects/{name}" for name in ("api", "app", "web", "data")] + ["users/ada", "users/ben"]
)
AUTHORS = ["ada-code", "ada-claude", "ben-code", "ben-cursor", "cleo-codex", "ci"]
TYPES = ["note"] * 6 + ["observation"] * 4 + ["decision"] * 3 + ["handoff", "research", "project", "preference"] * 2
TAGS = ["releases", "database", "billing", "testing", "security", "search", "mobile", "support"]
SERVICES = [f"{name}-api" for name in ("billing", "search", "orders", "mail", "auth")]
NAMES = ["Ada Quill", "Ben Marsh", "Cleo Finch", "Omar Reed"]
YEARS = 2
# In every 1,000 memories.
STEP, READ, EDITED, SUPERSEDED, FORGOTTEN, LINKED, CONFLICTS, REPEATS = 1000, 100, 20, 30, 10, 30, 3, 3


class Filler:
    def __init__(self, services: Services) -> None:
        self._services = services
        pairs_of_notes = labelled_pairs(DATA / "conflicts-development.tsv")
        self.clashes = [(earlier, later) for conflict, earlier, later in pairs_of_notes if conflict]
        self._vectors: dict[str, tuple[bytes, bytes]] = {}
        self._random, self._noise = Random(0), np.random.default_rng(0)

    def fill(self, principal: Principal, size: int) -> None:
        now = self._services.clock()
        for first in range(0, size, STEP):
            moments = [now - YEARS * 365 * DAY * (1 - number / size) for number in range(first, first + STEP)]
            with writing(self._services, principal) as writer:
                self._age(replace(writer, now=moments[-1]), self._save(writer, moments))
        with writing(self._services, principal) as writer:
            for namespace in NAMESPACES:  # as if upkeep had kept pace
                upkeep.advance(writer.tx, namespace, counters.current(writer.tx, "seq"))

    def _save(self, writer: Writer, moments: list[float]) -> list[Memory]:
        """The first memories come in pairs: those that conflict, then those that repeat each other."""
        random = self._random
        paired = [note for clash in random.sample(self.clashes, CONFLICTS) for note in clash]
        paired += [note for clash in random.sample(self.clashes, REPEATS) for note in (clash[0], clash[0])]
        notes = paired + [random.choice(random.choice(self.clashes)) for _ in moments[len(paired) :]]
        new = []
        for place, (note, moment) in enumerate(zip(notes, moments, strict=True)):
            author = Author(random.choice(AUTHORS))
            more = (
                f"\n{random.choice(NAMES)} has more in OPS-{random.randrange(9999)}, about {random.choice(SERVICES)}."
            )
            fields = {"content_type": random.choice(TYPES), "tags": random.sample(TAGS, random.randrange(3))}
            fields |= {"namespace": "shared", "content": note}
            if place >= len(paired):
                fields |= {"namespace": random.choice(NAMESPACES), "content": note + more}
            new.append(replace(writer, now=moment, proposer=author).draft(**fields))
        memories.insert_many(writer.tx, new)
        search.add(writer.tx, [(memory.id, passage) for memory in new for passage in indexing.passages_of(memory)])
        for memory in new:
            replace(writer, now=memory.created_at).record("save", memory, revision=1)
        note_of = {memory.id: note for memory, note in zip(new, notes, strict=True)}
        waiting = writer.tx.rows("SELECT id, memory_id FROM passages WHERE memory_id >= ?", new[0].id)
        vectors = [(number, *self._vector(note_of[memory_id])) for number, memory_id in waiting]
        search.set_vectors(writer.tx, self._services.search.embedder.label, vectors)
        return new

    def _vector(self, note: str) -> tuple[bytes, bytes]:
        if note not in self._vectors:
            self._vectors[note] = self._services.search.embedder.ready_model().embed(note).packed()
        vector, words = self._vectors[note]
        noisy = np.frombuffer(vector, np.int8) + self._noise.normal(0, 20, len(vector))
        return noisy.clip(-127, 127).astype(np.int8).tobytes(), words

    def _age(self, writer: Writer, new: list[Memory]) -> None:
        random, paired = self._random, 2 * (CONFLICTS + REPEATS)
        briefs = compare.briefs(writer.tx, [memory.id for memory in new[:paired]], writer.now)
        for place in range(0, paired, 2):
            kind = "conflict" if place < 2 * CONFLICTS else "duplicate"
            pairs.record(writer.tx, [pairs.Pair.of(briefs[new[place].id], briefs[new[place + 1].id], kind)])
        rest = random.sample(new[paired:], len(new) - paired)
        for memory in random.sample(rest, READ):
            uses.record(writer.tx, memory.id, writer.now)
        for _ in range(EDITED):
            writer.change(rest.pop(), "update", session="tidying")
        for _ in range(FORGOTTEN):
            writer.change(rest.pop(), "forget", state="forgotten")
        for _ in range(SUPERSEDED):
            old = rest.pop()
            writer.supersede([old], next(memory for memory in rest if memory.namespace == old.namespace))
        for _ in range(LINKED):
            writer.set_link(*random.sample(rest[-2 * LINKED :], 2), "supports", present=True)
