-- Times are milliseconds since 1970 on the database's clock; flags are 0 or 1.
-- There are no foreign keys: a completion must not lock its run's row.

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    idempotency_key TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    title TEXT NOT NULL,
    search TEXT NOT NULL,
    series TEXT NOT NULL DEFAULT '',
    priority BIGINT NOT NULL,
    created_ms BIGINT NOT NULL,
    changed_ms BIGINT NOT NULL,
    pause_at_ms BIGINT,
    status TEXT NOT NULL,
    cause TEXT NOT NULL DEFAULT '',
    bad_input BIGINT NOT NULL DEFAULT 0,
    -- One coordinator at a time holds a run and folds it. A local run is served by no other.
    is_local BIGINT NOT NULL,
    holder TEXT NOT NULL,
    held_until_ms BIGINT NOT NULL,
    -- Raised by every claim and command, so that a fold that missed it cannot commit.
    epoch BIGINT NOT NULL DEFAULT 0,
    planned_jobs BIGINT NOT NULL DEFAULT 0,
    folded_jobs BIGINT NOT NULL DEFAULT 0,
    elapsed_ms BIGINT NOT NULL DEFAULT 0,
    -- Its jobs and results are deleted; its report stays.
    pruned BIGINT NOT NULL DEFAULT 0,
    needs TEXT NOT NULL,
    progress BLOB,
    spec BLOB NOT NULL,
    details TEXT NOT NULL DEFAULT '',
    checkpoint TEXT
);
CREATE INDEX runs_by_status ON runs (status, id);
CREATE INDEX runs_by_series ON runs (series, id);

CREATE TABLE jobs (
    run_id BIGINT NOT NULL,
    number BIGINT NOT NULL,
    size BIGINT NOT NULL,
    avoid TEXT NOT NULL,
    work BLOB NOT NULL,
    note BLOB NOT NULL,
    PRIMARY KEY (run_id, number)
);

-- Only the jobs that have no result yet, so its size does not grow with the store's history.
-- A job is leased while it has a deadline.
CREATE TABLE queue (
    run_id BIGINT NOT NULL,
    number BIGINT NOT NULL,
    avoid TEXT NOT NULL,
    attempt BIGINT NOT NULL DEFAULT 0,
    strikes BIGINT NOT NULL DEFAULT 0,
    cause TEXT NOT NULL DEFAULT '',
    worker_id BIGINT,
    secret TEXT,
    deadline_ms BIGINT,
    progress DOUBLE PRECISION NOT NULL DEFAULT 0,
    PRIMARY KEY (run_id, number)
) WITHOUT ROWID;

CREATE TABLE results (
    run_id BIGINT NOT NULL,
    number BIGINT NOT NULL,
    attempt BIGINT NOT NULL,
    worker_id BIGINT NOT NULL,
    void BIGINT NOT NULL DEFAULT 0,
    elapsed_us BIGINT NOT NULL,
    outcome BLOB NOT NULL,
    PRIMARY KEY (run_id, number, attempt)
);

CREATE TABLE workers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key_hash TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    -- The holder of the local run that it serves; empty for a worker of the cluster.
    pool TEXT NOT NULL,
    seen_ms BIGINT NOT NULL,
    alive_until_ms BIGINT NOT NULL,
    info BLOB NOT NULL,
    rates BLOB
);
CREATE INDEX workers_alive ON workers (alive_until_ms);

CREATE TABLE unfit_workers (
    run_id BIGINT NOT NULL,
    worker_id BIGINT NOT NULL,
    failure BIGINT NOT NULL,
    cause TEXT NOT NULL,
    PRIMARY KEY (run_id, worker_id)
);

CREATE TABLE tokens (
    name TEXT PRIMARY KEY,
    secret_hash TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL,
    created_ms BIGINT NOT NULL,
    revoked BIGINT NOT NULL DEFAULT 0
);

-- Chunks belong to an upload, which gets its name only once it is whole and hashed.
CREATE TABLE artifacts (
    sha256 TEXT PRIMARY KEY,
    upload TEXT NOT NULL,
    chunks BIGINT NOT NULL,
    used_ms BIGINT NOT NULL
);

CREATE TABLE artifact_chunks (
    upload TEXT NOT NULL,
    number BIGINT NOT NULL,
    created_ms BIGINT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (upload, number)
);

CREATE TABLE run_artifacts (
    run_id BIGINT NOT NULL,
    sha256 TEXT NOT NULL,
    PRIMARY KEY (run_id, sha256)
);
