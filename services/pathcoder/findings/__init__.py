"""A tumour's grade, stage, nodes and markers: the questions to ask, and how their answers become values."""

from pathcoder.findings.reading import Reading, read_findings

__all__ = ["FINDING_QUESTIONS", "QUESTIONS", "Reading", "read_findings"]

QUESTIONS: dict[str, str] = {
    "grade": "What is the grade of the tumor?",
    "pT": "What is the pathologic T stage?",
    "pN": "What is the pathologic N stage?",
    "nodes_total": "How many lymph nodes are positive and examined in total?",
    "nodes_part": "How many lymph nodes are positive and examined in each specimen part?",
    "gleason": "What is the Gleason score?",
    "er": "What is the estrogen receptor status?",
    "pr": "What is the progesterone receptor status?",
    "her2": "What is the HER2 status?",
}

FINDING_QUESTIONS: dict[str, tuple[str, ...]] = {
    "grade": ("grade",),
    "pT": ("pT",),
    "pN": ("pN",),
    "nodes_positive": ("nodes_total", "nodes_part"),
    "nodes_examined": ("nodes_total", "nodes_part"),
    "gleason": ("gleason",),
    "er": ("er",),
    "pr": ("pr",),
    "her2": ("her2",),
}
