-- Format 1 to format 2. Format 1 had one record of what was seen, and knew undos only by the run that they reverted.

ALTER TABLE runs ADD COLUMN reader TEXT NOT NULL DEFAULT 'chat';
ALTER TABLE runs ADD COLUMN folder TEXT;
ALTER TABLE runs ADD COLUMN role TEXT NOT NULL DEFAULT 'do';
ALTER TABLE runs ADD COLUMN undone INTEGER NOT NULL DEFAULT 0;
WITH RECURSIVE roles (key, role) AS (
    SELECT key, iif(reverts IS NULL, 'do', 'undo') FROM runs
    WHERE reverts IS NULL OR reverts NOT IN (SELECT key FROM runs)
    UNION ALL
    SELECT runs.key, iif(roles.role = 'undo', 'redo', 'undo') FROM runs JOIN roles ON runs.reverts = roles.key
)
UPDATE runs SET role = (SELECT role FROM roles WHERE roles.key = runs.key);
UPDATE runs SET undone = 1 WHERE key IN (SELECT reverts FROM runs);
ALTER TABLE runs DROP COLUMN reverts;

ALTER TABLE changes ADD COLUMN ignored INTEGER NOT NULL DEFAULT 0;
CREATE TABLE losses (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    path BLOB NOT NULL,
    PRIMARY KEY (run, path)
) WITHOUT ROWID;

ALTER TABLE snapshots ADD COLUMN folder TEXT;
CREATE TABLE working (first_path BLOB NOT NULL UNIQUE, data BLOB NOT NULL);
CREATE TABLE working_rules (hash BLOB);
ALTER TABLE snapshot_paths ADD COLUMN ignored INTEGER NOT NULL DEFAULT 0;

CREATE TABLE readers (name TEXT NOT NULL UNIQUE);
INSERT INTO readers SELECT 'chat' UNION SELECT 'conversation ' || name FROM records WHERE topic = 'conversation';
ALTER TABLE seen RENAME TO seen_by_all;
CREATE TABLE seen (
    reader TEXT NOT NULL REFERENCES readers (name) ON DELETE CASCADE,
    path BLOB NOT NULL,
    hash BLOB NOT NULL,
    detail TEXT,
    PRIMARY KEY (reader, path)
) WITHOUT ROWID;
INSERT INTO seen SELECT name, path, hash, NULL FROM readers, seen_by_all;
DROP TABLE seen_by_all;

CREATE TABLE instructions (
    reader TEXT NOT NULL REFERENCES readers (name) ON DELETE CASCADE,
    folder TEXT NOT NULL,
    hash BLOB NOT NULL,
    PRIMARY KEY (reader, folder)
) WITHOUT ROWID;

PRAGMA user_version = 2;
