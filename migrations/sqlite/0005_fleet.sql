-- What a leased job is doing to get ready, such as building.
ALTER TABLE queue ADD COLUMN step TEXT NOT NULL DEFAULT '';

-- The workers on which a job has failed, separated by spaces.
ALTER TABLE jobs ADD COLUMN failed_on TEXT NOT NULL DEFAULT '';
ALTER TABLE queue ADD COLUMN failed_on TEXT NOT NULL DEFAULT '';

-- The speed class of the workers for which a job was sized; 0 is the fastest.
ALTER TABLE queue ADD COLUMN class BIGINT NOT NULL DEFAULT 0;
-- For each worker of a slower class, `ID:CLASS`, separated by spaces.
ALTER TABLE runs ADD COLUMN speed_classes TEXT NOT NULL DEFAULT '';

ALTER TABLE runs ADD COLUMN throughput BIGINT NOT NULL DEFAULT 1000;

-- How many jobs were planned at the last purge. The fold takes these in for a second time.
ALTER TABLE runs ADD COLUMN purged_jobs BIGINT NOT NULL DEFAULT 0;

-- A queued or running run that waits for its turn. Nobody holds it or looks at it.
ALTER TABLE runs ADD COLUMN parked BIGINT NOT NULL DEFAULT 0;
CREATE INDEX runs_unparked ON runs (status, parked, id);
CREATE INDEX runs_parked ON runs (needs, priority DESC, id) WHERE parked = 1;
CREATE INDEX runs_parked_by_limit ON runs (pause_at_ms) WHERE parked = 1;

ALTER TABLE workers ADD COLUMN joined_ms BIGINT NOT NULL DEFAULT 0;
ALTER TABLE unfit_workers ADD COLUMN since_ms BIGINT NOT NULL DEFAULT 0;
