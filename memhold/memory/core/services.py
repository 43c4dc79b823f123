from dataclasses import dataclass, field

from memhold.auth.context import Context
from memhold.auth.principals import Principal
from memhold.engine.search_engine import SearchEngine
from memhold.memory.core.search_tally import SearchTally
from memhold.storage.interface import Database


@dataclass(frozen=True)
class Services(Context):
    """What the use cases on memories work with."""

    search: SearchEngine
    searches: SearchTally = field(default_factory=SearchTally, kw_only=True)

    def vault(self, principal: Principal) -> Database:
        return self.store.vault(principal.tenant.id)
