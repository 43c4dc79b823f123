"""Rate limits for each credential and each tenant."""

import math
import time
from collections.abc import Callable

from memhold.auth.principals import Principal
from memhold.errors import RateLimited

_MINUTE = 60.0


class _Buckets:
    """Token buckets that hold a minute's calls. Each is stored as the time when it will be full again."""

    def __init__(self, per_minute: int) -> None:
        self.per_minute = per_minute
        self._full_at: dict[str, float] = {}
        self._swept_at = 0.0

    def wait(self, key: str, now: float) -> float:
        """Seconds until a call may be made; zero or less if one may now."""
        return max(self._full_at.get(key, now) - now, 0) + _MINUTE / self.per_minute - _MINUTE

    def take(self, key: str, now: float) -> None:
        self._full_at[key] = max(self._full_at.get(key, now), now) + _MINUTE / self.per_minute
        if now - self._swept_at > _MINUTE:
            self._full_at = {name: at for name, at in self._full_at.items() if at > now}
            self._swept_at = now


class Rates:
    """For the event loop's thread only. It keeps monotonic time, so a jump of the clock changes nothing."""

    def __init__(self, per_credential: int, per_tenant: int, timer: Callable[[], float] = time.monotonic) -> None:
        limits = {"credential": per_credential, "team": per_tenant if per_credential else 0}
        self._buckets = {kind: _Buckets(limit) for kind, limit in limits.items() if limit}
        self._timer = timer

    def charge(self, principal: Principal) -> None:
        caller = principal.credential.id if principal.credential else principal.author.user_id
        if principal.minted:  # in a stranger's hands, so it must not use up the calls of the key that minted it
            caller = f"{principal.tenant.id} {principal.access.end_user}"
        self.charge_caller(caller or "", principal.tenant.id)

    def charge_caller(self, caller: str, tenant_id: str) -> None:
        """A refused call is not charged, so one runaway credential cannot use up its team's calls."""
        now = self._timer()
        keys = {"credential": caller, "team": tenant_id}
        for kind, buckets in self._buckets.items():
            if (wait := buckets.wait(keys[kind], now)) > 1e-6:
                raise RateLimited(
                    f"This {kind} is over its limit of {buckets.per_minute:,} calls a minute, so nothing was done. "
                    f"Try again in {math.ceil(wait)} s.",
                    retry_after=math.ceil(wait),
                )
        for kind, buckets in self._buckets.items():
            buckets.take(keys[kind], now)
