-- Of the log of each series' newest pass. Retention leaves it, so that a failure can be set against a log long gone.
CREATE TABLE fingerprints (
  series INTEGER PRIMARY KEY REFERENCES series,
  passed_at INTEGER NOT NULL,
  fingerprint TEXT NOT NULL
) STRICT;
