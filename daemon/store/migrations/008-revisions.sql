ALTER TABLE runs ADD COLUMN branch TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN revision TEXT;  -- {commit, branch, changes} of a folder run's folder when it was submitted
ALTER TABLE attempts ADD COLUMN code INTEGER NOT NULL DEFAULT 0;  -- as the enum Code
