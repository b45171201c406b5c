-- Users keep these files for years. A change needs a new user_version, and code that upgrades the old ones.
PRAGMA application_id = 1346589270;
PRAGMA user_version = 1;

-- What the work list shows. It follows from the two tables below.
CREATE TABLE cases (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL CHECK (kind IN ('report', 'synopsis')),
    id TEXT NOT NULL,
    -- Of the kind, id, text and identifiers, so that a file loaded twice adds nothing.
    digest BLOB NOT NULL UNIQUE,
    added_at TEXT NOT NULL,
    -- Goes up with each change, so that a change made from an older view is refused.
    revision INTEGER NOT NULL DEFAULT 0,
    -- 0 needs review, 1 not flagged, 2 accepted, 3 corrected.
    state INTEGER NOT NULL,
    confidence REAL NOT NULL,
    -- The current codes or labels, as in |C34.1|8140/3|.
    terms TEXT NOT NULL,
    reasons TEXT NOT NULL
);
CREATE INDEX work_list ON cases (kind, state, confidence, number, terms, id);

CREATE TABLE contents (
    number INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
    -- JSON: the place, doubts, patient and collection date.
    source TEXT NOT NULL,
    model_version TEXT NOT NULL,
    -- JSON: the model's pathcoder.v1 response.
    said TEXT NOT NULL,
    -- Little-endian float32, for a synopsis.
    embedding BLOB,
    text TEXT NOT NULL
);

-- Rows are never changed. A case's last row holds.
CREATE TABLE decisions (
    sequence INTEGER PRIMARY KEY,
    number INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    decided_at TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    model_version TEXT NOT NULL,
    said TEXT NOT NULL,
    -- JSON: the tumours or labels. NULL where a decision was withdrawn.
    answer TEXT
);
CREATE INDEX decisions_of_case ON decisions (number);
