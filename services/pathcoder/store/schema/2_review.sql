-- The corrected or cancelled version that has taken this one's place. Its state is then 4, until it is decided again.
ALTER TABLE cases ADD COLUMN replaced_by INTEGER;
CREATE INDEX replaced_cases ON cases (replaced_by) WHERE replaced_by IS NOT NULL;
CREATE INDEX versions_of_report ON cases (id, record_number, status);

-- Empty for a plain decision, or else undo, reopen or replaced.
ALTER TABLE decisions ADD COLUMN cause TEXT NOT NULL DEFAULT '';

-- That two tumours are one primary, or are two, whatever the rules say. A pair's last row holds.
CREATE TABLE overrulings (
    sequence INTEGER PRIMARY KEY,
    decided_at TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    -- The tumours' keys, as `pathcoder.patients` gives them.
    first TEXT NOT NULL,
    second TEXT NOT NULL,
    same_primary INTEGER NOT NULL
);
CREATE INDEX overrulings_of_tumor ON overrulings (first);

-- What became of each upload or command line's files, until it is dismissed. It holds no report text.
CREATE TABLE loads (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    -- JSON: the counts and failures of each file.
    progress TEXT NOT NULL
);
