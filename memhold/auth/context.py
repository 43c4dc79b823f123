from dataclasses import KW_ONLY, dataclass, field

from memhold.auth.sealing import Sealer
from memhold.clock import Clock
from memhold.outbound import GuardedClient
from memhold.storage.interface import Store


@dataclass(frozen=True, kw_only=True)
class AccountLimits:
    grants: int = 2000  # in a tenant, since every request weighs all of them
    shares: int = 100  # grants on one person's private namespaces
    unused_clients: int = 5000  # registered, and approved by nobody yet
    company_sign_ins: int = 5000  # sent to a provider, and not yet back
    first_wait_seconds: int = 5  # after too many wrong passwords or codes; it doubles with each further one


@dataclass(frozen=True)
class Context:
    """What the use cases on accounts work with."""

    store: Store
    clock: Clock
    _: KW_ONLY
    public_url: str = ""
    outbound: GuardedClient = field(default_factory=GuardedClient)
    sealer: Sealer = field(default_factory=Sealer)
    account_limits: AccountLimits = field(default_factory=AccountLimits)
