CREATE TABLE schedules (
    name TEXT PRIMARY KEY,
    next_ms BIGINT NOT NULL,
    schedule BLOB NOT NULL
);

CREATE TABLE schedule_artifacts (
    schedule TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    PRIMARY KEY (schedule, sha256)
);

CREATE TABLE webhooks (
    name TEXT PRIMARY KEY,
    webhook BLOB NOT NULL
);

-- Written in the transaction that ends a run, and deleted once it is sent or given up.
CREATE TABLE deliveries (
    webhook TEXT NOT NULL,
    run_id BIGINT NOT NULL,
    attempts BIGINT NOT NULL DEFAULT 0,
    next_ms BIGINT NOT NULL,
    PRIMARY KEY (webhook, run_id)
);
