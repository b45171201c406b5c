import pytest

from pathcoder.registry import compare, same_primary_in_one_report


def cases(text):
    return [tuple(part.strip() for part in line.split("|")) for line in text.strip().splitlines()]


@pytest.mark.parametrize(
    ("one", "other", "answer", "rule"),
    cases("""
    C50.4 8500/3 left 2019-03-04   | C50.2 8500/3 left 2024-03-03   | single   | Breast M17
    C50.4 8500/3 left 2019-03-04   | C50.2 8500/3 left 2024-03-05   | multiple | Breast M5
    C50.4 8500/3 left 2024-01-10   | C50.4 8500/3 right 2024-01-10  | multiple | Breast M7
    C50.4 8500/3 left 2024-01-10   | C50.4 8500/3 2024-01-10        | unsure   | Breast M7
    C50.4 8500/3 left 2024-01-10   | C50.4 8480/3 2024-01-10        | multiple | Breast M13
    C50.4 8500/2 left 2024-01-01   | C50.4 8500/3 left 2024-03-01   | single   | Breast M12
    C50.4 8500/2 left 2024-01-01   | C50.4 8500/3 left 2024-03-02   | multiple | Breast M16
    C50.4 8500/3 left 2024-01-01   | C50.4 8500/2 left 2024-09-02   | single   | Breast M14
    C50.4 8500/2 left 2024-01      | C50.4 8500/3 left 2024-03      | unsure   | Breast M12
    C50.9 8900/3 left              | C50.9 8910/3 left              | single   | Breast M12
    C50.9 8920/3 left              | C50.9 8910/3 left              | multiple | Breast M11
    C18.2 8140/3                   | C18.7 8140/3                   | multiple | Colon M9
    C18.2 8140/3                   | C18.9 8140/3                   | unsure   | Colon M9
    C18.2 8140/3                   | C18.2 8480/3                   | single   | Colon M11
    C18.2 8140/3                   | C18.2 8010/3                   | unsure   | Colon M6
    C34.1 8140/3 left              | C34.3 8240/3 left              | multiple | Lung M5
    C34.1 8140/3 left              | C34.3 8140/3 right             | unsure   | Lung M9
    C34.1 8140/3 left 2024-01      | C34.3 8140/3 right 2025-01     | multiple | Lung M11
    C34.1 8140/3 left 2021         | C34.1 8140/3 left 2024         | unsure   | Lung M4
    C34.1 8140/3 left 2021         | C34.1 8140/3 left              | unsure   | Lung M4
    C64.9 8310/3 left              | C64.9 8317/3 left              | multiple | Kidney M7
    C64.9 8960/3 left              | C64.9 8960/3 right             | single   | Kidney M4
    C67.2 8120/3 2018-05           | C67.0 8130/3 2026-05           | single   | Urinary M9
    C67.2 8130/2 2023-05           | C67.0 8120/3 2024-05           | multiple | Urinary M6
    C66.9 8120/3 left              | C67.0 8120/3                   | single   | Urinary M11
    C32.0 8070/3                   | C32.1 8070/3                   | multiple | Head and Neck M3
    C09.9 8070/3 left              | C09.9 8085/3 left              | single   | Head and Neck M12
    C44.5 8720/3 left 2024-02      | C44.5 8720/3 midline 2024-02   | multiple | Melanoma M4
    C44.5 8721/3 left 2019-02      | C44.5 8743/3 left 2019-02      | multiple | Melanoma (2007) M5
    C71.1 9400/3 left 2020         | C71.1 9440/3 left 2023         | multiple | Malignant CNS M7
    C71.1 9440/3 left 2020         | C71.2 9440/3 right 2023        | single   | Malignant CNS M8
    C70.0 9530/0 left 2020         | C70.0 9537/0 right 2023        | single   | Non-malignant CNS M10
    C70.0 9530/0                   | C70.1 9530/0                   | multiple | Non-malignant CNS M8
    C61.9 8140/3 2010              | C61.9 8140/3 2025              | single   | Other Sites M3
    C61.9 8140/3 2022-01           | C61.9 8500/3 2022-01           | multiple | Other Sites (2007) M17
    C56.9 8461/3 left              | C56.9 8441/3 right             | single   | Other Sites M9
    C56.9 8380/3 left              | C56.9 8310/3 right             | multiple | Other Sites M10
    C44.7 9140/3 left 2019         | C05.0 9140/3 2025              | single   | Other Sites M6
    C77.0 9680/3 2019              | C42.1 9680/3 2025              | single   | Hematopoietic M2
    C42.1 9989/3 2024-01           | C42.1 9861/3 2024-09           | multiple | Hematopoietic M10
    C42.1 9989/3 2024-01-02        | C42.1 9861/3 2024-01-12        | unsure   | Hematopoietic M8
    C42.1 9861/3 2024-01           | C42.1 9989/3 2024-09           | unsure   | Hematopoietic M12
    C77.0 9590/3 2024              | C77.2 9690/3 2025              | single   | Hematopoietic M15
    C42.1 9732/3 2024              | C42.1 9875/3 2025              | multiple | Hematopoietic M15
    C50.4 8500/3 left              | C18.7 8140/3                   | multiple | Different groups of rules
    C50.4 8500/3 left 2016         | C18.7 8140/3 2017              | unsure   | Both diagnosed before 2018
    C50.4 8500/3 left              | C80.9 8140/3                   | unsure   | Unknown primary site
    C50.4 8500/3 left              | C56.9 8442/1 left              | unsure   | No rules for this behaviour
    """),
)
def test_two_tumors_get_seers_answer_and_its_rule(tumor, one, other, answer, rule):
    assert compare(tumor(one), tumor(other)) == (answer, rule)


@pytest.mark.parametrize(
    ("one", "other", "answer"),
    cases("""
    C50.4 8500/3 left       | C50.9 8500/2            | single
    C50.4 8500/3 left       | C50.2 8520/2 left       | single
    C50.4 8522/3 left       | C50.4 8520/3            | single
    C50.4 8500/3 left       | C50.9 8520/3 left       | unsure
    C50.4 8500/3 left       | C50.2 8520/3 left       | multiple
    C34.1 8551/3 left       | C34.1 8250/3            | unsure
    C50.4 8500/3 left       | C50.4 8500/2 right      | multiple
    C50.4 8500/3 left       | C50.9 8010/3            | single
    C50.9 8000/3 left       | C77.3 9823/3            | multiple
    C56.9 8461/3 left       | C56.9 8461/3 right      | single
    C56.9 8461/3 bilateral  | C57.0 8441/2 left       | single
    C56.9 8442/1 left       | C56.9 8442/1 right      | single
    C56.9 8442/1 left       | C54.1 8380/3            | multiple
    C64.9 8310/3 left       | C64.9 8317/3            | multiple
    C64.9 8310/3            | C64.9 8312/3            | single
    C34.1 8140/3            | C34.1 8240/3            | multiple
    C34.1 8551/3 left       | C34.9 8046/3            | single
    C34.1 8140/3 left       | C34.3 8140/3 right      | unsure
    C18.2 8140/3            | C18.7 8140/3            | multiple
    C18.2 8140/2            | C18.7 8140/3            | multiple
    C18.2 8480/3            | C18.9 8140/3            | single
    C18.2 8140/3            | C18.2 8211/0            | multiple
    C19.9 8140/3            | C20.9 8140/3            | unsure
    C25.0 8500/3            | C25.9 8148/2            | single
    C62.9 9061/3 left       | C62.9 9064/2            | single
    C62.9 9061/3 left       | C62.9 9070/3            | unsure
    C44.3 8090/3            | C44.3 8720/2            | multiple
    C67.2 8130/2            | C67.0 8120/3            | single
    C67.9 8120/3 2009       | C61.9 8140/3 2009       | multiple
    C73.9 8260/3            | C73.9 8341/3            | single
    C73.9 8260/3            | C73.9 8345/3            | multiple
    C77.0 9680/3            | C42.1 9680/3            | single
    C34.1 8140/3 left       | C80.9 8010/3            | single
    C50.4 8500/3 left       | C80.9 8140/3            | single
    C34.1 8070/3 left       | C80.9 8140/3            | multiple
    C44.6 8743/3 left       | C44.9 8720/3            | single
    C18.7 8140/3            | C44.9 8720/3            | multiple
    C44.3 8070/3            | C80.9 8070/3            | unsure
    C50.4 8500/2 left       | C80.9 8010/3            | unsure
    """),
)
def test_two_diagnoses_of_one_report(tumor, one, other, answer):
    assert same_primary_in_one_report(tumor(one), tumor(other)).answer == answer
