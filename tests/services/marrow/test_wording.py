import pytest

from pathcoder.marrow.labels import ACUTE, APL, LPD, NEOPLASMS, PCN
from pathcoder.marrow.synopsis import Synopsis
from pathcoder.marrow.wording import ABNORMAL


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("Iron: present. Core: two granulomas; stains pending.", "Core: two granulomas"),
        ("No lymphoma, but there are amastigotes", "No lymphoma, but there are amastigotes"),
        ("Blasts: no\nGaucher cells are seen", "Gaucher cells are seen"),
        ("Granulomas with no necrosis", "Granulomas with no necrosis"),
        ("No aggregates, granulomas or necrosis.", None),
        ("Granuloma/parasite: Not seen", None),
        ("LD bodies - nil", None),
        ("Granulomas: No", None),
        ("Granulomas are not identified.", None),
        ("Clinical history: treated tuberculosis.\nParticles: present", None),
        ("One lipogranuloma.", None),
    ],
)
def test_abnormalities_that_are_affirmed(text, phrase):
    span = Synopsis(text).wording.affirmed(ABNORMAL)
    assert (span and text[slice(*span)]) == phrase


@pytest.mark.parametrize(
    ("text", "label", "is_supported"),
    [
        ("Blasts 2%, promyelocytes 7%. No Auer rods.", APL, False),
        ("Indication: ?APL\nBlasts: 2%\nPromyelocytes: 7%", APL, False),
        ("Blasts 2%, promyelocytes 70%.", APL, True),
        ("Promyelocytes 7%. PML::RARA is detected.", APL, True),
        ("Plasma cells:03", PCN, False),
        ("Plasma cells: 3%, kappa restricted.", PCN, True),
        ("Plasma cells are everywhere.", PCN, True),
        ("Blasts: 12%", ACUTE, False),
        ("History: AML.\nBlasts: 12%\nComment: Persistent disease.", ACUTE, True),
        ("Lymphocytes: 12%. No evidence of lymphoma.", LPD, False),
    ],
)
def test_a_neoplasm_needs_a_count_or_a_phrase(text, label, is_supported):
    assert Synopsis(text).wording.supports(label) == is_supported


def test_a_plain_marrow_supports_no_neoplasm():
    wording = Synopsis("Particles: present. Blasts: 1%. Iron: present.").wording
    assert not any(map(wording.supports, NEOPLASMS))
