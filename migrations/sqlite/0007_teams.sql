-- The name of the token that started a run, and whether its outside code still needs approval.
ALTER TABLE runs ADD COLUMN owner TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN unapproved BIGINT NOT NULL DEFAULT 0;
CREATE INDEX runs_by_owner ON runs (owner, status);

-- The digests of the specs that an admin has approved.
CREATE TABLE approvals (digest TEXT PRIMARY KEY);

-- Who has done what to a run. Its entries are numbered from 1.
CREATE TABLE run_log (
    run_id BIGINT NOT NULL,
    number BIGINT NOT NULL,
    time_ms BIGINT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    PRIMARY KEY (run_id, number)
);

-- A member's terms, and why a lender gets no more jobs.
ALTER TABLE tokens ADD COLUMN terms BLOB;
ALTER TABLE tokens ADD COLUMN set_aside TEXT NOT NULL DEFAULT '';

-- The member who has uploaded it; empty for anybody else.
ALTER TABLE artifact_chunks ADD COLUMN member TEXT NOT NULL DEFAULT '';
CREATE INDEX chunks_by_member ON artifact_chunks (member);

-- The name of a cluster's worker's token.
ALTER TABLE workers ADD COLUMN contributor TEXT NOT NULL DEFAULT '';

-- A lender's result that is not folded until another has done the job too. In `queue.avoid`, a
-- negative number is a party that must not have the job.
ALTER TABLE results ADD COLUMN sampled BIGINT NOT NULL DEFAULT 0;
CREATE INDEX results_sampled ON results (run_id, number) WHERE sampled = 1;

-- What each contributor has done for a run. Pruning keeps it.
CREATE TABLE credits (
    run_id BIGINT NOT NULL,
    contributor TEXT NOT NULL,
    games BIGINT NOT NULL,
    perft_nodes DOUBLE PRECISION NOT NULL,
    core_seconds DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (run_id, contributor)
);
