"""Sets a diagnosis into layouts that tempt a reader to take it as negated, past or boilerplate."""

ABOVE = [
    "", "Prior therapy: No", "Frozen section: none", "Smoker? no", "No", "Negative", "No response to chemotherapy",
    "Helicobacter: negative", "Negative for fungi", "No necrosis", "Family history: none", "Clinical history: pain",
    "Clinical history:", "History of reflux", "Benign fibrous tissue", "No normal tissue remains", "Without ulceration",
    "Skin, arm, shave: Basal cell carcinoma", "Colon, polyp: Tubular adenoma", "Cervix: CIN 3",
    "Negative for dysplasia or malignancy", "Rule out infection", "This assay was validated for use in patients",
    "Screening examination", "Risk factors: none",
]  # fmt: skip
BELOW = [
    "", "Not identified: vascular invasion", "Necrosis absent", "Negative margins", "No perineural invasion", "Absent",
    "Negative", "No", "Background: benign", "Screening: up to date", "Margins free", "None", "Risk category: low",
]  # fmt: skip
WORDINGS = [
    "{}", "{}", "{}", "Known {}", "Only {}", "No benign glands, only {}", "No treatment effect in the {}",
    "Not a cyst but {}", "Consistent with the history of {}", "No doubt {}", "No change in the {}",
    "Involved by the previously diagnosed {}", "Negative for organisms but positive for {}", "{} without necrosis",
    "{}, margins not involved", "No lesion other than {}", "Without question {}", "No vascular invasion by {} is seen",
    "Necrosis within the {} is not identified",
]  # fmt: skip
BULLETS = ["", "", "- ", "o ", "* ", "• ", "1. ", "   ", "\t", "-- "]
LINE_ENDS = ["\n", "\n", "\r\n", "\n\n", ". ", "; ", " | ", "\t", "    "]
HEADINGS = ["", "DIAGNOSIS:", "Final Diagnosis", "Result: Negative for malignancy\nADDENDUM", "Comment:"]


def lay_out(draw, site, diagnosis):
    bullet = draw.choice(BULLETS)
    lines = [draw.choice(ABOVE), draw.choice(WORDINGS).format(diagnosis), draw.choice(BELOW)]
    lines = [
        draw.choice(HEADINGS),
        f"{site}, biopsy" + draw.choice(["", ":", ";"]),
        *(bullet + line for line in lines if line),
    ]
    return draw.choice([str, str, str.upper])(draw.choice(LINE_ENDS).join(filter(None, lines)))
