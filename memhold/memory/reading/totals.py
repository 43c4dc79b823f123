"""What a list's filters offer, and how many memories fit them."""

from dataclasses import replace

from memhold.auth.principals import Principal
from memhold.memory.core.filters import selection_of
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import reachable
from memhold.schemas.base import Arguments
from memhold.schemas.bulk import CountRequest, NamespaceNames, Total
from memhold.storage.interface import Tx
from memhold.storage.records import Selection
from memhold.storage.vault import listing

# Under a filter, counting reads every match. It stops here unless the exact number is asked for.
COUNTED = 1000
_NAMESPACES_OFFERED = 500


def count(services: Services, principal: Principal, request: CountRequest, most: int = COUNTED) -> Total:
    with services.vault(principal).read() as tx:
        selection = replace(selection_of(tx, principal, request, services.clock()), state=request.state)
        return Total(count=listing.count(tx, selection)) if request.exact else at_a_glance(tx, selection, most)


def readable_namespaces(services: Services, principal: Principal, request: Arguments) -> NamespaceNames:
    with services.vault(principal).read() as tx:
        return NamespaceNames(names=list(reachable(tx, principal)[:_NAMESPACES_OFFERED]))


def at_a_glance(tx: Tx, selection: Selection, most: int = COUNTED) -> Total:
    if selection == Selection(namespaces=selection.namespaces, now=selection.now):
        return Total(count=listing.count(tx, selection))  # each namespace keeps a tally
    found = listing.count_up_to(tx, selection, most + 1)
    return Total(count=min(found, most), exact=found <= most)
