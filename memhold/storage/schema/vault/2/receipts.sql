-- What a change was answered with, so that a retry of its request is answered alike. It holds no memory's text.
CREATE TABLE receipts (
    request TEXT PRIMARY KEY,
    at REAL NOT NULL,
    reply TEXT NOT NULL
);
CREATE INDEX receipts_by_time ON receipts (at);
