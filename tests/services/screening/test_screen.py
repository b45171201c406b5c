import random

import pytest

from pathcoder.screening import Kind, Screen
from pathcoder.screening.rules import _cue, _term

SIGNED = "\n\nElectronically signed by [PATHOLOGIST]"


def unexplained(text):
    return [text[slice(*hit.span)] for hit in Screen(text).unexplained()]


@pytest.mark.parametrize(
    "text",
    [
        "Negative for dysplasia or malignancy.",
        "NEGATIVE FOR ATYPIA AND MALIGNANCY",
        "No evidence of granulomas, dysplasia, or invasive carcinoma.",
        "No atypia, ductal carcinoma in situ, or invasive carcinoma is identified.",
        "Negative for H. pylori, intestinal metaplasia or\n   malignancy.",
        "There is no\nevidence of lymphoma.",
        "No cells suspicious for malignancy are seen.",
        "No high-grade dysplasia/carcinoma.",
        "Invasive carcinoma: Not identified",
        "Atypia and malignancy are not seen.",
        "Malignant cells are absent.",
        "Urine: Negative for high-grade urothelial carcinoma.",
        "Sections do not show features of melanoma.",
        "Breast: No invasive carcinoma.",
        "Reactive atypia. No malignant cells.",
        "Parotid: Warthin tumor.",
        "Uterus: leiomyoma. The tumor has rare mitoses.",
        "Breast: atypical ductal hyperplasia.",
        "Prostate: high-grade prostatic intraepithelial neoplasia.",
        "Cervix, LEEP: high grade squamous intraepithelial lesion (CIN 3).",
        "Sigmoid colon: tubular adenoma with high-grade dysplasia.",
        "Left ear: Basal cell carcinoma, nodular. The carcinoma reaches the base.",
        "Skin, hand: Invasive well differentiated squamous cell carcinoma.",
        "Skin, back, shave (r/o melanoma): Seborrheic keratosis.",
        "Clinical history: Rule out melanoma\nDiagnosis: Skin, back: Compound nevus.",
        "Clinical Information\nA. r/o BCC\nB. Lentigo vs melanoma\n\nFinal Diagnosis\nA. Scar.\nB. Lentigo.",
        "Indication: Screening for colon cancer. Family history of colon cancer.\nDiagnosis: Colon: Polyp.",
        "Benign nodule.\nRisk of malignancy:\nNondiagnostic 5-20%\nBenign 2-7%\n"
        "Atypia of undetermined significance 13-30%\n"
        "Follicular neoplasm 23-34%\nSuspicious for malignancy 67-83%\nMalignant 97-100%",
        "CALR: not detected. Such mutations occur in 25% of essential thrombocythemia.",
        "Regional Cancer Center, Fresno, CA 93701. ALL TISSUE SUBMITTED. Hematoma. Sarcoidosis. Typical stroma.",
    ],
)
def test_explained(text):
    assert unexplained(text + SIGNED) == []
    assert Screen(text).known_cancer() is None


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("Smoker: no\nadenocarcinoma", "adenocarcinoma"),
        ("Smoker: No Adenocarcinoma of the lung", "Adenocarcinoma"),
        ("No necrosis, adenocarcinoma.", "adenocarcinoma"),
        ("No ulcer or necrosis, lymphoma.", "lymphoma"),
        ("No muscle Invasive urothelial carcinoma", "carcinoma"),
        ("No effect of treatment on the sarcoma.", "sarcoma"),
        ("No mucosa, only melanoma.", "melanoma"),
        ("Negative for fungi and lymphoma is present.", "lymphoma"),
        ("No carcinoma outside the polyp's head.", "carcinoma"),
        ("Vascular invasion by carcinoma is not identified.", "carcinoma"),
        ("Seminoma: negative margins.", "Seminoma"),
        ("Seminoma | Absent | 3 cm", "Seminoma"),
        ("This is not negative for malignancy.", "malignancy"),
        ("Lymphoma is not excluded.", "Lymphoma"),
        ("Lymphoma cannot be ruled out.", "Lymphoma"),
        ("In keeping with the history of melanoma.", "melanoma"),
        ("The known myeloma.", "myeloma"),
        ("History: cough\nMesothelioma\nDiagnosis: see above", "Mesothelioma"),
        ("Clinical history:\nThymoma", "Thymoma"),
        ("Vulva: basal cell carcinoma.", "basal cell carcinoma"),
        ("Middle ear: squamous cell carcinoma.", "squamous cell carcinoma"),
        ("Skin, arm, shave: wart.\nUvula, biopsy: squamous cell carcinoma.", "squamous cell carcinoma"),
        ("Skin: basal cell carcinoma beside a sebaceous carcinoma.", "carcinoma"),
        ("Stomach: adenoma with high grade dysplasia.", "high grade dysplasia"),
        ("Anus: HSIL.", "HSIL"),
        ("Spinal cord: schwannoma.", "schwannoma"),
        ("Ovary: teratoma, immature.", "teratoma, immature"),
        ("HPV-associated carcinoma in a background of HSIL, in 40% of the tissue.", "carcinoma"),
        ("The mutation is seen in 30% of melanoma cells.", "melanoma"),
        ("Lipoma.\nTumor cells in a vessel.", "Tumor"),
        ("Right base: 4 + 3, two cores.", "4 + 3"),
        ("Colon: ypT3N1b.", "ypT3N1b"),
        ("Hairy cell leukaemia", "leukaemia"),
        ("Adenocarcnoma", "Adenocarcnoma"),
        ("Follicular lymphorna", "lymphorna"),
        ("Invasive carci-\nnoma", "carci-\nnom"),
        ("mela\u00adnoma", "mela\u00adnoma"),
        ("An unheard-of glimmeroma.", "glimmeroma"),
        ("JAK2 V617F: DETECTED", "JAK2 V617F: DETECTED"),
        (
            "Benign 2-7%\nAtypia 13-30%\nNeoplasm 23-34%\nMalignant 97-100%\nResult: Malignant (risk 97-100%)",
            "Malignant",
        ),
    ],
)
def test_unexplained(text, term):
    assert term in unexplained(text)


def test_a_hit_names_its_rules():
    (hit,) = Screen("İİ: free of melanoma").hits()
    assert (hit.span, hit.term, hit.meaning, hit.rule) == ((12, 20), "melanoma", "negated", "negative_for")


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Bladder: no residual urothelial carcinoma.", Kind.KNOWN),
        ("Esophagus: ulcer and fibrosis, ypT0.", Kind.KNOWN),
        ("Sentinel node 1: benign.", Kind.KNOWN),
        ("HER2 by FISH: not amplified.", Kind.KNOWN),
        ("Marrow in remission.", Kind.KNOWN),
        ("History: tongue cancer\nDiagnosis: Tongue, re-excision: scar.", Kind.KNOWN),
        ("Node: negative for metastatic carcinoma.", Kind.CARE),
        ("New margin: negative for carcinoma.", Kind.CARE),
        ("History: bladder cancer\nDiagnosis: Urine: benign cells.", Kind.CARE),
        ("History: breast cancer\nDiagnosis: Gallbladder: cholecystitis.", None),
        ("Skin, re-excision: no residual basal cell carcinoma.", None),
        ("Skin, re-excision: scar, no residual nevus.", None),
    ],
)
def test_signs_of_a_known_cancer(text, kind):
    sign = Screen(text).known_cancer()
    assert (sign and sign.kind) == kind


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("Dickdarm: Schleimhaut ohne Entzündung.", "foreign"),
        ("Muqueuse gastrique sans lésion.", "foreign"),
        ("Piel: queratosis seborreica, sin atipia.", "foreign"),
        ("胃:慢性胃炎", "foreign"),
        ("Хронический гастрит", "foreign"),
        ("MRI BRAIN\nA ring of edema around a 3 cm glioma.", "radiology"),
        ("Exam: screening mammogram. Findings: scattered densities. BI-RADS 1.", "radiology"),
        ("The earlier result was issued in error.", "retraction"),
        ("AMENDED REPORT. Skin: scar.", "correction"),
        ("Lung, CT-guided biopsy\nImpression: granuloma.", None),
        ("Lip: Sjögren syndrome, with 5 µm sections and κ light chains.", None),
        ("Colon, polypectomy: hyperplastic polyp.", None),
    ],
)
def test_kinds_of_text(text, sign):
    document = Screen(text).document
    assert (
        next((each for each in ("foreign", "radiology", "retraction", "correction") if getattr(document, each)), None)
        == sign
    )


def test_a_bad_rule_fails_on_loading():
    with pytest.raises(ValueError, match="Kind"):
        _term(["x"], name="x", kind="tumour")
    with pytest.raises(TypeError, match="reach"):
        _cue(["x"], name="x", meaning="negated", reach=3)


def test_any_text_gets_spans_inside_it():
    draw = random.Random(0)
    pieces = [
        *[
            "no",
            "or",
            "of",
            "not",
            "ALL",
            "carcinoma",
            "history:",
            "r/o",
            "3+4",
            "benign",
            "9%",
            "risk",
            "CT",
            "o",
            "(",
            ")",
            "?",
            "İ",
            "ﬁ",
            "ͅ",
        ],
        "\n",
        ",",
        "  ",
        "",
    ]
    for _ in range(2000):
        text = draw.choice(["", " "]).join(draw.choices(pieces, k=draw.randrange(9)))
        screen = Screen(text)
        assert screen.document.retraction is None
        for hit in filter(None, [*screen.hits(), screen.known_cancer()]):
            assert 0 <= hit.span[0] < hit.span[1] <= len(text)
