"""A dozen patients' model-written histories, as a lab's HL7 feed."""

from typing import NamedTuple


class Message(NamedTuple):
    accession: str
    date: str
    text: str
    status: str = "F"
    birth_date: str = "19500203"

    def hl7(self, record_number: str) -> str:
        numbered = enumerate(self.text.splitlines(), 1)
        lines = (f"OBX|{n}|TX|22637-3^Final diagnosis^LN||{line}||||||{self.status}" for n, line in numbered)
        segments = [
            f"MSH|^~\\&|LAB|GENERAL|||{self.date}||ORU^R01|1|P|2.5.1",
            f"PID|1||{record_number}^^^GENERAL^MR||LASTNAME^FIRSTNAME||{self.birth_date}|F||2106-3|1 STREET^^CITY^NY",
            f"OBR|1||{self.accession}|11529-5^Surgical pathology^LN|||{self.date}{'|' * 18}{self.status}",
            *lines,
        ]
        return "\r".join(segments) + "\r"


_LUMPECTOMY = Message(
    "S25-900",
    "20250210",
    "Left breast, upper outer quadrant, lumpectomy: invasive ductal carcinoma, Nottingham grade 3.\n"
    "Tumor size: 2.3 cm.\nLymphovascular invasion: present.\nLymph nodes: 1 of 3 positive.\n"
    "Pathologic stage: pT2 pN1a.",
)

HISTORIES = {
    "breast": [
        Message("S25-100", "20250106", "Left breast, core biopsy: invasive ductal carcinoma, Nottingham grade 2."),
        Message(
            "S25-100",
            "20250106",
            "Addendum: left breast, core biopsy: invasive ductal carcinoma.\n"
            "Estrogen receptor: positive.\nProgesterone receptor: negative.\nHER2: negative.",
        ),
        _LUMPECTOMY,
        _LUMPECTOMY,
        Message("S25-950", "20250301", "Left breast, re-excision: no residual carcinoma. Margins are negative."),
        Message("S26-010", "20260801", "Liver, biopsy: metastatic ductal carcinoma, consistent with breast primary."),
    ],
    "both breasts": [
        Message("S24-001", "20240304", "Left breast, core biopsy: invasive ductal carcinoma."),
        Message("S24-002", "20240318", "Right breast, core biopsy: invasive lobular carcinoma."),
    ],
    "colon": [
        Message("S24-003", "20240501", "Colon, biopsy: invasive adenocarcinoma, moderately differentiated."),
        Message(
            "S24-004",
            "20240520",
            "Sigmoid colon, resection: invasive adenocarcinoma, moderately differentiated.\n"
            "Two of 18 lymph nodes are positive.\nPathologic stage: pT3 pN1b.",
        ),
    ],
    "prostate": [
        Message("S23-005", "20230110", "Prostate, needle biopsy: acinar adenocarcinoma, Gleason score 3+4=7."),
        Message(
            "S23-006",
            "20230405",
            "Prostate, radical prostatectomy: acinar adenocarcinoma, Gleason score 4+5=9.\nPathologic stage: pT3a pN0.",
        ),
    ],
    "lung twice": [
        Message("S19-007", "20190610", "Lung, left upper lobe, lobectomy: squamous cell carcinoma."),
        Message("S25-008", "20250610", "Lung, left lower lobe, biopsy: squamous cell carcinoma."),
    ],
    "bladder": [
        Message("S21-009", "20210901", "Urinary bladder, biopsy: invasive high-grade urothelial carcinoma."),
        Message("S25-010", "20250901", "Urinary bladder, biopsy: invasive high-grade urothelial carcinoma."),
    ],
    "two organs": [
        Message("S22-011", "20220202", "Right kidney, nephrectomy: clear cell renal cell carcinoma."),
        Message("S22-012", "20220707", "Thyroid, total thyroidectomy: papillary thyroid carcinoma."),
        Message("S23-013", "20230303", "Gallbladder, cholecystectomy: chronic cholecystitis."),
    ],
    "treated first": [
        Message("S24-014", "20240115", "Rectum, biopsy: invasive adenocarcinoma, poorly differentiated."),
        Message(
            "S24-015",
            "20240620",
            "Rectum, low anterior resection: invasive adenocarcinoma, moderately differentiated.\n"
            "Pathologic stage: ypT2 ypN0.",
        ),
    ],
    "corrected": [
        Message("S25-016", "20250404", "Lung, right upper lobe, biopsy: adenocarcinoma.", "C"),
        Message("S25-016", "20250404", "Lung, left upper lobe, biopsy: adenocarcinoma."),
    ],
    "cancelled": [
        Message("S25-017", "20250505", "Skin of back, excision: superficial spreading melanoma."),
        Message("S25-017", "20250505", "", "X"),
    ],
    "two birth dates": [
        Message("S25-018", "20250606", "Stomach, antrum, biopsy: invasive adenocarcinoma."),
        Message("S25-019", "20250707", "Stomach, antrum, resection: invasive adenocarcinoma.", birth_date="19710809"),
    ],
    "benign": [
        Message("S25-020", "20250808", "Colon, polypectomy: tubular adenoma."),
        Message("S25-021", "20250909", "Skin of nose, shave biopsy: basal cell carcinoma."),
    ],
}


def feed() -> list[str]:
    """A patient's record number is the name of their history."""
    return [message.hl7(name) for name, messages in HISTORIES.items() for message in messages]
