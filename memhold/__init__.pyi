from memhold.client.http import Unreachable as Unreachable
from memhold.client.library.awaiting import AsyncClient as AsyncClient
from memhold.client.library.blocking import Client as Client
from memhold.errors import Conflict as Conflict
from memhold.errors import Forbidden as Forbidden
from memhold.errors import Invalid as Invalid
from memhold.errors import MemholdError as MemholdError
from memhold.errors import NotFound as NotFound
from memhold.errors import QuotaExceeded as QuotaExceeded
from memhold.errors import RateLimited as RateLimited
from memhold.errors import TooLarge as TooLarge
from memhold.errors import Unauthenticated as Unauthenticated
from memhold.errors import Unavailable as Unavailable

__version__: str
