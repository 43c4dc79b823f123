-- Forms that browsers have sent, so that sending one again repeats its answer and not its effect.
-- `sealed_reply` is NULL while the form is being handled, and empty once `reply_until` has passed.
CREATE TABLE submissions (
    id TEXT PRIMARY KEY,
    user_id TEXT REFERENCES users (id) ON DELETE CASCADE,
    sealed_reply TEXT,
    reply_until REAL,
    expires_at REAL NOT NULL
);
CREATE INDEX submissions_by_user ON submissions (user_id, expires_at);
CREATE INDEX submissions_by_expiry ON submissions (expires_at);
CREATE INDEX submissions_with_replies ON submissions (reply_until) WHERE reply_until IS NOT NULL;
