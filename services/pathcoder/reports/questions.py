"""The questions that are asked of every tumour."""

CORE_QUESTIONS = {
    "site": "What organ contains the tumor?",
    "histology": "What is the kind of tumor or carcinoma?",
    "laterality": "Which side is the tumor on?",
}
MAX_QUESTION_TOKENS = 48
# In the order of the extractor's outputs.
SIDES = ("", "left", "right", "bilateral")
VERDICTS = ("tumor", "benign", "doubtful", "no_diagnosis", "known_cancer")
PROCEDURES = ("", "resection", "biopsy", "cytology", "autopsy", "other")
