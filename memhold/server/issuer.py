"""This server as an OAuth issuer: its URL and its tokens' lifetimes."""

from memhold.auth.oauth.issuer import Issuer
from memhold.clock import DAY
from memhold.server.settings import Settings


def issuer_of(settings: Settings) -> Issuer:
    return Issuer(
        settings.url,
        settings.access_token_seconds,
        settings.refresh_token_days * DAY,
        settings.refresh_grace_seconds,
        settings.advertise_iss,
    )
