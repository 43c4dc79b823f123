from dataclasses import dataclass

from memhold.auth.context import Context
from memhold.auth.principals import Principal
from memhold.memory.search.engine import SearchEngine
from memhold.storage.interface import Database


@dataclass(frozen=True)
class Services(Context):
    """What the use cases on memories work with."""

    search: SearchEngine
    public_url: str = ""

    def vault(self, principal: Principal) -> Database:
        return self.store.vault(principal.tenant.id)
