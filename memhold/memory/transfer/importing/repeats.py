"""Which items the vault holds already.

An item is held if it arrived before, whatever has happened to that memory since: running an import again must not
bring back what was corrected or forgotten. Like a save, it is also held if a live memory has its title and content.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.memory.transfer.importing.items import Draft
from memhold.storage.interface import Tx
from memhold.storage.vault import imports
from memhold.storage.vault.imports import Twin

# Digest, session and time; no time stands for any.
_Sameness = tuple[bytes, str | None, float | None]
_DIGESTS_A_QUERY = 500


class Repeats:
    def __init__(
        self, tx: Tx, principal: Principal, import_id: str | None, drafts: Sequence[Draft], now: float
    ) -> None:
        self._import_id = import_id or ""
        self._same: dict[_Sameness, list[int]] = defaultdict(list)
        self._live: dict[bytes, int] = {}
        self._live_before: dict[tuple[bytes, str | None], int] = {}
        readable = cache(lambda namespace: principal.can(namespace, Level.READ))
        self._imported_before: dict[bytes, int] = {}
        digests = list({digest for draft in drafts for digest in (draft.digest, *draft.former_digests)})
        for start in range(0, len(digests), _DIGESTS_A_QUERY):
            for twin in imports.twins(tx, digests[start : start + _DIGESTS_A_QUERY], now):
                if readable(twin.namespace):
                    self._note(twin)

    def _note(self, twin: Twin) -> None:
        imported = twin.import_id is not None
        if imported and twin.import_id != self._import_id:
            self._imported_before.setdefault(twin.digest, twin.id)
        # A forgotten memory that was not imported comes back: that is what one keeps an export for.
        if imported or not twin.is_forgotten:
            for moment in (twin.occurred_at, None) if imported else (twin.occurred_at,):
                same = self._same[twin.digest, twin.session, moment]
                if same[-1:] != [twin.id]:
                    same.append(twin.id)
        if twin.is_live_with_this_text:
            self._live.setdefault(twin.digest, twin.id)
            if not imported or twin.import_id != self._import_id:
                self._live_before.setdefault((twin.digest, twin.session), twin.id)

    def holder(self, draft: Draft) -> int | None:
        """The id of the memory that makes this draft a duplicate."""
        repeat, session = draft.repeat, draft.fields.get("session")
        same = self._same.get((draft.digest, session, draft.fields.get("occurred_at")), ())
        if len(same) > (repeat or 0):
            return same[repeat or 0]
        if not draft.is_current or repeat or "id" in draft.fields:
            return None
        # Records with ids of their own are distinct from one another, and from what was said in another session.
        return self._live.get(draft.digest) if repeat is None else self._live_before.get((draft.digest, session))

    def former_holder(self, draft: Draft) -> int | None:
        """The id of a memory that an earlier release made of this item, when it read the file differently."""
        holders = [self._imported_before.get(digest) for digest in draft.former_digests]
        return holders[0] if holders and all(holders) else None

    def add(self, draft: Draft, memory_id: int, now: float) -> None:
        """So that later items of the same batch find it."""
        live = draft.is_current and (draft.fields["expires_at"] is None or draft.fields["expires_at"] > now)
        session, moment = draft.fields.get("session"), draft.fields.get("occurred_at", now)
        self._note(Twin(draft.digest, session, moment, memory_id, "", False, live, self._import_id))
