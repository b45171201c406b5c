-- reportable, known_cancer, not_reportable or unsure: the reviewer's, or else the model's. Empty for a synopsis.
ALTER TABLE cases ADD COLUMN case_finding TEXT NOT NULL DEFAULT '';
-- The specimen's date, or else the report's, in ISO 8601. It may be partial or empty.
ALTER TABLE cases ADD COLUMN date TEXT NOT NULL DEFAULT '';
-- The file or the sender that it came from.
ALTER TABLE cases ADD COLUMN source_name TEXT NOT NULL DEFAULT '';
-- Empty, corrected or cancelled.
ALTER TABLE cases ADD COLUMN status TEXT NOT NULL DEFAULT '';
ALTER TABLE cases ADD COLUMN facility TEXT NOT NULL DEFAULT '' COLLATE NOCASE;
ALTER TABLE cases ADD COLUMN record_number TEXT NOT NULL DEFAULT '' COLLATE NOCASE;

DROP INDEX work_list;
CREATE INDEX work_list ON cases (kind, state, confidence, number, case_finding, status, terms, id);
CREATE INDEX cases_of_patient ON cases (record_number, facility);
