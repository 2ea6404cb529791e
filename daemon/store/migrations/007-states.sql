-- Retention's own state leaves `details`, which an agent writes.
ALTER TABLE attempts ADD COLUMN expired INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN expired_bytes INTEGER;  -- of its artifacts, which trends go on showing
UPDATE attempts SET expired = 1, expired_bytes = CAST(details ->> 'expired_artifact_bytes' AS INTEGER),
                    details = json_remove(details, '$.log_expired', '$.expired_artifact_bytes')
WHERE instr(details, '"log_expired"') AND CASE WHEN json_valid(details) THEN details ->> 'log_expired' END;

-- What the scheduler needs to go on after a restart as it would have without one.
ALTER TABLE runs ADD COLUMN queue TEXT NOT NULL DEFAULT '{}';  -- {turns: {pool: [number, since]}, failed_starts}
ALTER TABLE sessions ADD COLUMN cancel_by INTEGER;
