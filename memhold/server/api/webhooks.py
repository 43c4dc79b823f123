from functools import partial

from memhold.memory.team.webhooks import manage
from memhold.schemas.accounts import InTenant
from memhold.schemas.webhooks import NewWebhook, WebhookChange, WebhookId, WebhookTest
from memhold.server.api.endpoint import Endpoint

_route = partial(Endpoint, operator_too=True)

ENDPOINTS = [
    _route("GET", "/webhooks", "List the webhooks, with their latest deliveries.", InTenant, manage.listing),
    _route("POST", "/webhooks", "Add a webhook.", NewWebhook, manage.add),
    _route("PATCH", "/webhooks/{id}", "Change what a webhook is told.", WebhookChange, manage.change),
    _route("DELETE", "/webhooks/{id}", "Remove a webhook.", WebhookId, manage.remove),
    _route("POST", "/webhooks/{id}/test", "Send a test message or the digest now.", WebhookTest, manage.send_test),
    _route("POST", "/deliveries/{id}/retry", "Try a webhook's delivery again.", WebhookId, manage.send_again),
]
