-- `namespaces` and `events` are JSON lists. `seen` is JSON too: what the webhook has been told of already.
-- The address is sealed like the secret, since for Slack it is one.
CREATE TABLE webhooks (
    id TEXT PRIMARY KEY,
    tenant_id TEXT NOT NULL REFERENCES tenants (id) ON DELETE CASCADE,
    label TEXT NOT NULL,
    format TEXT NOT NULL,
    host TEXT NOT NULL,
    sealed_url TEXT NOT NULL,
    sealed_secret TEXT NOT NULL,
    namespaces TEXT NOT NULL,
    events TEXT NOT NULL,
    seen TEXT NOT NULL,
    digest_at REAL NOT NULL,
    created_by TEXT NOT NULL,
    created_at REAL NOT NULL
);
CREATE INDEX webhooks_by_tenant ON webhooks (tenant_id);

-- `items` is a JSON list of ids. No memory's text is kept here, so erasing one has nothing to clear.
CREATE TABLE webhook_deliveries (
    id TEXT PRIMARY KEY,
    webhook_id TEXT NOT NULL REFERENCES webhooks (id) ON DELETE CASCADE,
    event TEXT NOT NULL,
    items TEXT NOT NULL,
    total INTEGER NOT NULL,
    created_at REAL NOT NULL,
    status TEXT NOT NULL,
    attempts INTEGER NOT NULL,
    next_at REAL NOT NULL,
    outcome TEXT NOT NULL
);
CREATE INDEX webhook_deliveries_by_webhook ON webhook_deliveries (webhook_id, created_at);
