PRAGMA application_id = 1346589270;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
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
INSERT INTO "cases" VALUES(1,'report','S-1',X'CE2F502AE3EFCACC52A17B1AD55B07C7A96BFEA568BF9650C2AE53BD25909805','2027-01-02T07:59:00+00:00',2,3,0.9637,'|C19.9|8140/3|C61.9|8140/3|','');
INSERT INTO "cases" VALUES(2,'report','S-2',X'DD76CF940E212E36C52D361C77FF5971A68DC31985C4F9B527D87E6C51F01A76','2027-01-02T07:59:00+00:00',3,0,0.882,'|','low_confidence');
INSERT INTO "cases" VALUES(3,'synopsis','M-1',X'0765C10AEF3827EF18CF6B70ED9B3B1DCF1C4FBB0BBFEBBDE365CE51CB812E90','2027-01-02T07:59:00+00:00',2,3,9.99093986050712423718e-01,'|granuloma|normal|','');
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
INSERT INTO "contents" VALUES(1,'{"place": "lab.csv:2", "doubts": ["preliminary_report"], "patient": {"record_number": "0042", "social_security_number": "", "last_name": "", "first_name": "", "birth_date": "", "reference": ""}, "collection_date": "2026-03-04"}','06be0e51355d','{"id": "S-1", "model_version": "06be0e51355d", "confidence": 0.9637, "tumors": [{"site": {"candidates": [{"code": "C18.7", "name": "Sigmoid Colon", "probability": 0.984}, {"code": "C18.0", "name": "Cecum", "probability": 0.0014}, {"code": "C18.2", "name": "Ascending Colon", "probability": 0.001}, {"code": "C51.2", "name": "Clitoris", "probability": 0.0008}, {"code": "C18.6", "name": "Descending Colon", "probability": 0.0008}], "evidence": {"end": 13, "text": "Sigmoid colon"}}, "histology": {"candidates": [{"code": "8140/3", "name": "Adenocarcinoma", "probability": 0.9824}, {"code": "8210/3", "name": "Adenocarcinoma in Adenomatous Polyp", "probability": 0.0042}, {"code": "8263/3", "name": "Adenocarcinoma in Tubulovillous Adenoma", "probability": 0.003}, {"code": "8480/3", "name": "Mucinous Adenocarcinoma", "probability": 0.0016}, {"code": "8261/3", "name": "Adenocarcinoma in Villous Adenoma", "probability": 0.0015}], "evidence": {"start": 23, "end": 46, "text": "Invasive adenocarcinoma"}}, "reportable": "yes"}]}',NULL,'Sigmoid colon, biopsy: Invasive adenocarcinoma.
Comment: The mass is at the rectosigmoid.');
INSERT INTO "contents" VALUES(2,'{"place": "", "doubts": [], "patient": {"record_number": "", "social_security_number": "", "last_name": "", "first_name": "", "birth_date": "", "reference": ""}, "collection_date": ""}','06be0e51355d','{"id": "S-2", "model_version": "06be0e51355d", "needs_review": true, "review_reasons": ["low_confidence"], "confidence": 0.882}',NULL,'Gallbladder: Chronic cholecystitis.');
INSERT INTO "contents" VALUES(3,'{"place": "", "doubts": [], "patient": {"record_number": "", "social_security_number": "", "last_name": "", "first_name": "", "birth_date": "", "reference": ""}, "collection_date": ""}','06be0e51355d','{"id": "M-1", "model_version": "06be0e51355d", "labels": [{"name": "normal", "probability": 0.9990939860507124}]}',X'0000003F0000003F0000003F0000003F','Particles: Present. Cellularity: Normal. Comment: One granuloma.');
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
INSERT INTO "decisions" VALUES(1,1,'2027-01-02T07:59:00+00:00','first','06be0e51355d','{"id": "S-1", "model_version": "06be0e51355d", "confidence": 0.9637, "tumors": [{"site": {"candidates": [{"code": "C18.7", "name": "Sigmoid Colon", "probability": 0.984}, {"code": "C18.0", "name": "Cecum", "probability": 0.0014}, {"code": "C18.2", "name": "Ascending Colon", "probability": 0.001}, {"code": "C51.2", "name": "Clitoris", "probability": 0.0008}, {"code": "C18.6", "name": "Descending Colon", "probability": 0.0008}], "evidence": {"end": 13, "text": "Sigmoid colon"}}, "histology": {"candidates": [{"code": "8140/3", "name": "Adenocarcinoma", "probability": 0.9824}, {"code": "8210/3", "name": "Adenocarcinoma in Adenomatous Polyp", "probability": 0.0042}, {"code": "8263/3", "name": "Adenocarcinoma in Tubulovillous Adenoma", "probability": 0.003}, {"code": "8480/3", "name": "Mucinous Adenocarcinoma", "probability": 0.0016}, {"code": "8261/3", "name": "Adenocarcinoma in Villous Adenoma", "probability": 0.0015}], "evidence": {"start": 23, "end": 46, "text": "Invasive adenocarcinoma"}}, "reportable": "yes"}]}','{"tumors": [{"site": "C19.9", "site_name": "Rectosigmoid Junction", "histology": "8140/3", "histology_name": "Adenocarcinoma", "findings": {"pT": "T1"}, "evidence": {"site": [76, 88], "histology": [23, 46]}, "reportable": "yes", "origin": 0}, {"site": "C61.9", "site_name": "Prostate", "histology": "8140/3", "histology_name": "Adenocarcinoma", "findings": {}, "evidence": {}, "reportable": "yes", "origin": null}], "labels": []}');
INSERT INTO "decisions" VALUES(2,2,'2027-01-02T07:59:00+00:00','first','06be0e51355d','{"id": "S-2", "model_version": "06be0e51355d", "needs_review": true, "review_reasons": ["low_confidence"], "confidence": 0.882}','{"tumors": [], "labels": []}');
INSERT INTO "decisions" VALUES(3,2,'2027-01-02T07:59:00+00:00','first','06be0e51355d','{"id": "S-2", "model_version": "06be0e51355d", "needs_review": true, "review_reasons": ["low_confidence"], "confidence": 0.882}',NULL);
INSERT INTO "decisions" VALUES(4,3,'2027-01-02T07:59:00+00:00','first','06be0e51355d','{"id": "M-1", "model_version": "06be0e51355d", "labels": [{"name": "normal", "probability": 0.9990939860507124}]}','{"tumors": [], "labels": ["granuloma", "normal"]}');
CREATE INDEX work_list ON cases (kind, state, confidence, number, terms, id);
CREATE INDEX decisions_of_case ON decisions (number);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('cases',3);
COMMIT;
