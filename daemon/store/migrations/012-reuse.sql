-- The results of jobs with `reuse` that really ran, while their files are kept.
CREATE TABLE keyed_results (
  id INTEGER PRIMARY KEY,
  job INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  name TEXT NOT NULL,   -- the job's
  key TEXT NOT NULL,
  parts TEXT NOT NULL,  -- of the key, to say what has changed
  UNIQUE (job, attempt)
) STRICT;
CREATE INDEX keyed_results_by_key ON keyed_results (key);
CREATE INDEX keyed_results_by_name ON keyed_results (name);

-- The attempt whose result this one took.
ALTER TABLE attempts ADD COLUMN reused_job INTEGER;
ALTER TABLE attempts ADD COLUMN reused_attempt INTEGER;
CREATE INDEX attempts_by_original ON attempts (reused_job, reused_attempt) WHERE reused_job IS NOT NULL;
