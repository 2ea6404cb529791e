ALTER TABLE runs ADD COLUMN base_branch TEXT NOT NULL DEFAULT '';  -- empty where its event did not say
CREATE INDEX runs_by_branch ON runs (branch, created_at);

-- Of a failed attempt, as history stood when it ended: {standing, standing_reason, last_passed, changes}.
ALTER TABLE attempts ADD COLUMN standing TEXT;

-- An attempt's long lists. They outlast retention, and each series keeps only its newest.
CREATE TABLE attempt_lists (
  job INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  series INTEGER,                        -- null while it runs; retention removes those that enter no history
  started_at INTEGER NOT NULL DEFAULT 0,
  base_pass INTEGER NOT NULL DEFAULT 0,  -- it passed on the base branch; the newest of these stays too
  inventory TEXT,
  tests TEXT NOT NULL DEFAULT '',        -- as pack_tests wrote them
  PRIMARY KEY (job, attempt)
) STRICT;
CREATE INDEX attempt_lists_by_series ON attempt_lists (series, started_at);

-- The one comment that a pull request has for each spec.
CREATE TABLE pull_request_comments (
  repository TEXT NOT NULL COLLATE NOCASE,
  pull_request INTEGER NOT NULL,
  spec TEXT NOT NULL,
  mark TEXT NOT NULL,  -- random, and stored before it is posted: a comment in doubt is found by it
  comment INTEGER,     -- GitHub's id
  digest TEXT NOT NULL DEFAULT '',  -- of its text; empty while a change is on its way
  PRIMARY KEY (repository, pull_request, spec)
) STRICT, WITHOUT ROWID;
