"""Callers that are confined to an end user, made without the Python client."""

import hashlib

from tests.support.servers import Agent


def acting_for(agent, end_user):
    digest = hashlib.sha256(end_user.encode(errors="surrogatepass")).hexdigest()
    return Agent(agent.client.url, f"{agent.token}~{digest}", agent.name, agent.key_id)


def minted_for(agent, end_user, **options):
    token = acting_for(agent, end_user).api("POST", "/end-user/token", options)["token"]
    return Agent(agent.client.url, token, agent.name, agent.key_id)
