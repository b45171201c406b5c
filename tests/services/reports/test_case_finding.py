import random

import pytest

import pathcoder
from pathcoder.reports.case_finding import FoundTumor, Opinion, find_case
from tests.services.reports.layouts import lay_out

BENIGN = Opinion(benign=1)
DIAGNOSES = [
    ("Rectum", "adenocarcinoma"), ("Left breast", "ductal carcinoma in situ"), ("Right breast", "IDC, grade 2"),
    ("Skin of back", "melanoma in situ"), ("Skin of cheek", "Merkel cell carcinoma"),
    ("Tonsil", "squamous cell carcinoma"), ("Neck node", "classic Hodgkin lymphoma"),
    ("Marrow", "acute myeloid leukaemia"), ("Marrow", "plasma cell myeloma"), ("Prostate", "Gleason 4+4 disease"),
    ("Dura", "meningioma"), ("Brain", "glioblastoma"), ("Stomach", "GIST"), ("Ileum", "neuroendocrine tumour"),
    ("Thigh", "myxofibrosarcoma"), ("Testis", "yolk sac tumor"), ("Pleura", "malignant cells"),
    ("Kidney", "clear cell RCC"), ("Bladder", "urothelial carcinoma in situ"), ("Liver", "metastatic disease"),
    ("Vulva", "basal cell carcinoma"), ("Appendix", "LAMN"), ("Mediastinum", "thymoma"), ("Lung", "adenocarcinmoa"),
]  # fmt: skip


def found(reportable, **verdict):
    return Opinion(**verdict or {"tumor": 1}, tumors=[FoundTumor((0, 4), "C44.3", "8090/3", reportable)])


def laid_out(count):
    draw = random.Random(0)
    return [lay_out(draw, *draw.choice(DIAGNOSES)) for _ in range(count)]


def test_no_layout_clears_a_cancer_even_if_the_model_is_sure_that_it_is_benign():
    assert [text for text in laid_out(5000) if not find_case(text, BENIGN).review_reasons] == []


def test_no_layout_clears_a_cancer_with_the_real_model():
    with pathcoder.load(workers=1) as client:
        for response in client.code_many(laid_out(40), findings=["grade"]):
            assert response.case_finding != "not_reportable"
            assert response.tumors or response.needs_review


@pytest.mark.parametrize(
    ("text", "opinion", "category", "reasons"),
    [
        ("Colon: hyperplastic polyp.", BENIGN, "not_reportable", ()),
        ("Colon: hyperplastic polyp.", Opinion(benign=0.6, no_diagnosis=0.4), "unsure", ("unsure_case",)),
        ("Colon: hyperplastic polyp.", Opinion(benign=1, mention=0.3), "unsure", ("unsure_case",)),
        ("Colon: hyperplastic polyp.", Opinion(benign=1, unread_diagnoses=True), "unsure", ("unsure_case",)),
        ("Colon: hyperplastic polyp.", found(1), "unsure", ("unsure_case",)),
        ("Colon: adenocarcinoma.", found(1), "reportable", ()),
        ("Colon: adenocarcinoma.", BENIGN, "unsure", ("unexplained_term",)),
        ("Nose: basal cell carcinoma.", found(0.01), "not_reportable", ()),
        ("Nose: basal cell carcinoma.", found(0.4), "unsure", ("unsure_case",)),
        ("Nose: basal cell carcinoma and lentigo maligna.", found(0.01), "unsure", ("unexplained_term",)),
        ("Lung: suspicious for adenocarcinoma.", found(1, doubtful=1), "reportable", ()),
        ("Node: probable lymphoma.", Opinion(doubtful=1), "reportable", ()),
        ("Lung: suggestive of adenocarcinoma.", found(1), "unsure", ("unexplained_term",)),
        ("Lung: cannot exclude adenocarcinoma.", found(1, doubtful=1), "unsure", ("unexplained_term",)),
        ("Colon: no residual adenocarcinoma.", BENIGN, "known_cancer", ()),
        ("Colon: fibrosis.", Opinion(known_cancer=1), "known_cancer", ()),
        ("Colon: fibrosis. Atypical cells.", Opinion(known_cancer=1), "known_cancer", ("unexplained_term",)),
        ("Skin, wide excision: scar.", BENIGN, "unsure", ("possible_known_cancer",)),
        ("Corrected report. Colon: polyp.", BENIGN, "unsure", ("correction",)),
        ("Corrected report. Colon: adenocarcinoma.", found(1), "reportable", ("correction",)),
        ("Colon: adenocarcinoma. Amended for a date; the diagnosis is unchanged.", found(1), "reportable", ()),
        ("Colon: adenocarcinoma. Please disregard this result.", found(1), "unsure", ("correction",)),
        ("Estomac : muqueuse sans anomalie.", BENIGN, "unsure", ("not_english",)),
        ("PET/CT\nFindings: avid lung carcinoma.", found(1), "unsure", ("radiology_report",)),
    ],
)
def test_the_two_witnesses(text, opinion, category, reasons):
    case = find_case(text, opinion)
    assert (case.category, case.review_reasons) == (category, reasons)


def test_the_evidence_is_the_term_that_kept_the_report_in():
    text = "Liver: atypical glands. Smoker: no\nCholangiocarcinoma"
    assert text[slice(*find_case(text, BENIGN).evidence)] == "Cholangiocarcinoma"
