-- What `pathcoder listen` received. Times are in seconds since 1970.
CREATE TABLE messages (
    message INTEGER PRIMARY KEY,
    received_at REAL NOT NULL,
    -- received: not yet coded. held: not reportable, and erased in time. kept: not reportable, but never erased.
    -- due: to be forwarded. erasing: its rows are gone, and the file has yet to be rewritten.
    state TEXT NOT NULL CHECK (state IN ('received', 'held', 'kept', 'due', 'forwarded', 'erasing', 'erased')),
    -- How often the process ended while reading it.
    attempts INTEGER NOT NULL DEFAULT 0,
    -- Set for one that the registry keeps refusing.
    retry_at REAL
);
CREATE INDEX messages_by_state ON messages (state, message);
CREATE INDEX held_messages ON messages (received_at) WHERE state = 'held';

CREATE TABLE message_contents (
    message INTEGER PRIMARY KEY REFERENCES messages,
    -- So that a resent message is stored once.
    digest BLOB NOT NULL UNIQUE,
    -- The bytes between MLLP's marks.
    content BLOB NOT NULL
);

-- Each report of a coded message. The row outlives a deleted case, so that a correction still finds it.
CREATE TABLE message_reports (
    message INTEGER NOT NULL REFERENCES messages,
    number INTEGER REFERENCES cases ON DELETE SET NULL,
    -- 0 where the case had been loaded from a file before.
    is_own INTEGER NOT NULL,
    sender TEXT NOT NULL,
    accession TEXT NOT NULL,
    record_number TEXT NOT NULL,
    status TEXT NOT NULL
);
CREATE INDEX reports_of_message ON message_reports (message);
CREATE INDEX messages_of_case ON message_reports (number);
CREATE INDEX messages_of_accession ON message_reports (accession, record_number);

-- The messages that must follow an original to the registry, whatever they say.
CREATE VIEW sequels (original, sequel) AS
-- A later version, marked as a correction or not, or a correction that overtook its original.
SELECT a.message, b.message FROM message_reports a JOIN message_reports b USING (accession, record_number)
WHERE (b.message > a.message AND (b.status != '' OR accession != '')) OR (b.status != '' AND a.status = '')
UNION ALL
-- A correction of the patient.
SELECT a.message, b.message FROM message_reports a JOIN message_reports b USING (accession, sender)
WHERE b.message > a.message AND b.status != '' AND accession != '';

-- Triggers, since the review page changes cases while the listener may not be running.
CREATE TRIGGER forward_what_is_no_longer_cleared AFTER UPDATE OF case_finding, reasons ON cases
WHEN NEW.case_finding != 'not_reportable' OR NEW.reasons != ''
BEGIN
    UPDATE messages SET state = 'due'
    WHERE message IN (SELECT message FROM message_reports WHERE number = NEW.number) AND +state IN ('held', 'kept');
END;

CREATE TRIGGER forward_sequels AFTER UPDATE OF state ON messages WHEN NEW.state = 'due'
BEGIN
    UPDATE messages SET state = 'due'
    WHERE message IN (SELECT sequel FROM sequels WHERE original = NEW.message) AND +state IN ('held', 'kept');
END;
