-- Log-ins to the dashboard. A session has the role of its token, and ends when that is revoked.
CREATE TABLE sessions (
    secret_hash TEXT PRIMARY KEY,
    token_hash TEXT NOT NULL,
    expires_ms BIGINT NOT NULL
);
