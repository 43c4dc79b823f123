"""Standing preferences and decisions."""

from dataclasses import replace
from itertools import zip_longest

from memhold.auth.principals import Principal
from memhold.memory.core import views
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import reachable
from memhold.memory.editing.save import save
from memhold.schemas.briefing import PreferenceRequest, Profile, ProfileEntry, ProfileRequest
from memhold.schemas.editing import SaveReply, SaveRequest
from memhold.storage.interface import Tx
from memhold.storage.records import Memory, Selection
from memhold.storage.vault import listing
from memhold.text.quoting import quote, shorten, tokens

CANDIDATES = 200
CONTENT_LENGTH = 600


def get(services: Services, principal: Principal, request: ProfileRequest) -> Profile:
    now = services.clock()
    with services.vault(principal).read() as tx:
        readable = Selection(namespaces=reachable(tx, principal), now=now)
        selections = [replace(readable, content_types=(kind,)) for kind in ("preference", "decision")]
        ranked = [own_first(tx, principal, selection) for selection in selections]
        total = sum(listing.count(tx, selection) for selection in selections)
    preferences: list[ProfileEntry] = []
    decisions: list[ProfileEntry] = []
    left = request.token_budget
    # The sections take turns, so that neither crowds the other out.
    for turn in zip_longest(*ranked):
        for section, memory in zip((preferences, decisions), turn, strict=True):
            if memory is not None:
                entry = ProfileEntry(
                    **dict(views.heading(memory, now)), content=shorten(memory.content, CONTENT_LENGTH)
                )
                if (cost := tokens(quote(dict(entry), entry.content))) <= left:
                    section.append(entry)
                    left -= cost
    return Profile(preferences=preferences, decisions=decisions, omitted=total - len(preferences) - len(decisions))


def own_first(tx: Tx, principal: Principal, selection: Selection) -> list[Memory]:
    """The caller's private ones, then its user's elsewhere, then the rest; within each, pinned first, then newest."""
    own = tuple(name for name in selection.namespaces if name == principal.home or principal.access.owns(name))
    parts = (replace(selection, namespaces=own), replace(selection, pinned=True), selection)
    found = {memory.id: memory for part in parts for memory in listing.newest(tx, part, CANDIDATES)}
    user_id = principal.user.id if principal.user else ""
    return sorted(
        found.values(),
        key=lambda m: (m.namespace not in own, m.author.user_id != user_id, not m.pinned, -m.occurred_at, -m.id),
    )


def update(services: Services, principal: Principal, request: PreferenceRequest) -> SaveReply:
    preference = SaveRequest(content_type="preference", namespace=principal.home, **request.model_dump())
    return save(services, principal, preference)
