-- The worker of each lease that has expired, separated by spaces. They are in `avoid` too.
ALTER TABLE queue ADD COLUMN expired_on TEXT NOT NULL DEFAULT '';
