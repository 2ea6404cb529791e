-- Retention's own state leaves `details`, which an agent writes.
ALTER TABLE attempts ADD COLUMN expired INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN expired_bytes INTEGER;  -- of its artifacts, which trends go on showing
UPDATE attempts SET expired = 1, expired_bytes = CAST(details ->> 'expired_artifact_bytes' AS INTEGER),
                    details = json_remove(details, '$.log_expired', '$.expired_artifact_bytes')
WHERE instr(details, '"log_expired"') AND CASE WHEN json_valid(details) THEN details ->> 'log_expired' END;

-- What the scheduler needs to go on after a restart as it would have without one.
ALTER TABLE runs ADD COLUMN queue TEXT NOT NULL DEFAULT '{}';  -- {turns: {pool: [number, since]}, failed_starts}
ALTER TABLE sessions ADD COLUMN cancel_by INTEGER;

-- Ids repeat after a restore, so a log's folder and a session's token name more than the id.
ALTER TABLE attempts ADD COLUMN stamp TEXT NOT NULL DEFAULT '';  -- random; empty where the folder has no owner's mark
ALTER TABLE sessions ADD COLUMN bare_token INTEGER NOT NULL DEFAULT 0;  -- its agent's token lacks the key
UPDATE sessions SET bare_token = 1 WHERE ended_at IS NULL;
