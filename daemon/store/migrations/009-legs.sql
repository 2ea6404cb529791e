-- One row for each session that worked on an attempt with `resume` or `spread`.
CREATE TABLE legs (
  job INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  number INTEGER NOT NULL,  -- a helper has that of the leg which it helped
  session INTEGER NOT NULL,
  helper INTEGER NOT NULL,
  state TEXT NOT NULL DEFAULT 'running',
  cause TEXT,
  queued_at INTEGER NOT NULL,
  started_at INTEGER NOT NULL,
  ended_at INTEGER,
  seconds REAL NOT NULL DEFAULT 0,
  setup_seconds REAL NOT NULL DEFAULT 0,
  cpu_seconds REAL NOT NULL DEFAULT 0,
  peak_memory_bytes INTEGER NOT NULL DEFAULT 0,
  log_end INTEGER NOT NULL DEFAULT 0,
  compiles TEXT NOT NULL DEFAULT '{}',  -- as its agent reported them
  stored INTEGER NOT NULL DEFAULT 0,    -- results that the compile store took from it, which a lost runner cannot report
  PRIMARY KEY (job, attempt, number, session)
) STRICT, WITHOUT ROWID;

ALTER TABLE attempts ADD COLUMN legs INTEGER NOT NULL DEFAULT 1;
ALTER TABLE attempts ADD COLUMN helpers INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN helper_seconds REAL NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN helps INTEGER NOT NULL DEFAULT 0;  -- the job
