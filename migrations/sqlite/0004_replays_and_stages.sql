-- No table changes. Specs, jobs and saved states have fields that format 3 would misread, so its
-- programs must refuse this store.
SELECT 1;
