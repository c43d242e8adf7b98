-- What a leased job is doing to get ready, such as building.
ALTER TABLE queue ADD COLUMN step TEXT NOT NULL DEFAULT '';
