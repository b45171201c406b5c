from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pathcoder.findings.declaration import DECLARATIONS
from pathcoder.readers import Patient
from tests.services.writers.samples import PATIENT, bundled, naaccr_patients, result, tumor, written

BREAST, PROSTATE, COLON = ("C50.4", "8500/3", "left"), ("C61.9", "8140/3"), ("C18.7", "8140/3")
MELANOMA, LUNG, GLIOMA = ("C44.5", "8743/3"), ("C34.1", "8140/3", "left"), ("C71.1", "9450/3", "left")
TONSIL, OVARY, UTERUS = ("C09.9", "8070/3", "left"), ("C56.9", "8461/3", "left"), ("C54.1", "8441/3")
CANCERS = [BREAST, PROSTATE, COLON, MELANOMA, LUNG, GLIOMA, TONSIL, OVARY, UTERUS, ("C60.9", "8070/3")]


def items(cancer, procedure="resection", date="2025-03-04", **findings):
    said = result("a", tumor(*cancer, **findings), procedure=procedure, date=date)
    return naaccr_patients(written("naaccr", [said]))[0]["tumors"][0]


@pytest.mark.parametrize(
    ("cancer", "stated", "expected"),
    [
        (BREAST, {"grade": "G2"}, {"gradePathological": "2", "gradeClinical": None, "schemaId": "00480"}),
        (BREAST, {"grade": "G2", "procedure": "biopsy"}, {"gradePathological": None, "gradeClinical": "2"}),
        (BREAST, {"grade": "G2", "procedure": ""}, {"gradeClinical": None, "diagnosticConfirmation": None}),
        (BREAST, {"procedure": "cytology"}, {"diagnosticConfirmation": "2", "pathReportType1": "02"}),
        (BREAST, {"grade": "G3", "pT": "ypT1c"}, {"gradePostTherapy": "3", "gradePathological": None}),
        (BREAST, {"pT": "ypT1c", "pN": "N0"}, {"ajccTnmPostTherapyT": "ypT1c", "ajccTnmPostTherapyN": "ypN0"}),
        (BREAST, {"pT": "T2", "pN": "N0(i+)"}, {"ajccTnmPathT": "pT2", "ajccTnmPathN": "pN0(i+)"}),
        (BREAST, {"pT": "rpT2", "size_mm": "21"}, {"ajccTnmPathT": None, "tumorSizePathologic": None}),
        (BREAST, {"pT": "T2", "date": "2016"}, {"ajccTnmPathT": None, "schemaId": None, "dateOfDiagnosis": "2016"}),
        (("C50.4", "8500/2"), {"pT": "Tis", "grade": "G3"}, {"ajccTnmPathT": "pTis(DCIS)", "gradePathological": "H"}),
        (("C67.9", "8120/3"), {"pT": "T1", "procedure": "biopsy"}, {"ajccTnmPathT": None}),
        (BREAST, {"size_mm": "1.2"}, {"tumorSizePathologic": "002"}),
        (LUNG, {"size_mm": "0.3"}, {"tumorSizePathologic": "001"}),
        (LUNG, {"size_mm": "22.5"}, {"tumorSizePathologic": "023"}),
        (LUNG, {"size_mm": "9", "procedure": "biopsy"}, {"tumorSizePathologic": None}),
        (
            BREAST,
            {"er": "positive", "pr": "equivocal"},
            {"estrogenReceptorSummary": "1", "progesteroneRecepSummary": None},
        ),
        (
            BREAST,
            {"er_percent": "95.5", "pr_percent": "5"},
            {"estrogenReceptorPercntPosOrRange": "R99", "progesteroneRecepPrcntPosOrRange": "005"},
        ),
        (
            BREAST,
            {"er_percent": "72.5", "ki67_percent": "8"},
            {"estrogenReceptorPercntPosOrRange": None, "ki67": "8.0"},
        ),
        (BREAST, {"her2_ihc": "2+"}, {"her2IhcSummary": None}),
        (BREAST, {"her2_ihc": "2+", "date": "2019"}, {"her2IhcSummary": "2"}),
        (OVARY, {"er": "positive"}, {"estrogenReceptorSummary": None, "gradePathological": "H"}),
        (UTERUS, {"procedure": "biopsy"}, {"gradeClinical": "3"}),
        (
            COLON,
            {"nodes_positive": "0", "nodes_examined": "104"},
            {"regionalNodesPositive": "00", "regionalNodesExamined": "90"},
        ),
        (
            COLON,
            {"tumor_deposits": "present", "mismatch_repair": "deficient"},
            {"tumorDeposits": "X2", "microsatelliteInstability": "2"},
        ),
        (
            COLON,
            {"margins": "negative", "lymphovascular_invasion": "present"},
            {"rxSummSurgicalMargins": "0", "lymphVascularInvasion": "1"},
        ),
        (
            PROSTATE,
            {"gleason": "7", "gleason_primary": "4", "gleason_secondary": "3"},
            {"gleasonPatternsPathological": "43", "gleasonScorePathological": "07", "gradePathological": "3"},
        ),
        (PROSTATE, {"gleason": "7", "procedure": "biopsy"}, {"gleasonScoreClinical": "07", "gradeClinical": None}),
        (MELANOMA, {"breslow_mm": "1.25", "ulceration": "absent"}, {"breslowTumorThickness": "1.3", "ulceration": "0"}),
        (GLIOMA, {"idh": "mutant"}, {"brainMolecularMarkers": None}),
        (GLIOMA, {"idh": "mutant", "codeletion_1p19q": "present"}, {"brainMolecularMarkers": "06"}),
        (TONSIL, {}, {"schemaId": None}),
        (TONSIL, {"p16": "positive"}, {"schemaId": "00100", "schemaDiscriminator2": "2"}),
        (
            TONSIL,
            {"p16": "negative", "extranodal_extension": "absent", "nodes_positive": "0"},
            {"extranodalExtensionHeadNeckPath": None},
        ),
        (("C77.0", "9971/1"), {}, {"behaviorCodeIcdO3": "3"}),
        (
            COLON,
            {"grade": "G3", "size_mm": "30", "evidence": "metastatic adenocarcinoma"},
            {"gradePathological": None, "tumorSizePathologic": None},
        ),
    ],
)
def test_findings_become_the_items_that_they_settle(cancer, stated, expected):
    found = items(cancer, **stated)
    assert {name: found.get(name) for name in expected} == expected


def values(declared):
    if declared.is_stage:
        return st.sampled_from([f"{prefix}{declared.kind}1a" for prefix in ("", "yp", "rp")])
    if declared.values:
        return st.sampled_from(list(declared.values))
    return st.floats(*declared.bounds).map(lambda each: f"{round(each, 2) if declared.unit else int(each):g}")


@given(
    st.sampled_from(CANCERS),
    st.sampled_from(["resection", "biopsy", "cytology", "autopsy", "other", ""]),
    st.sampled_from(["", "2012-05", "2019-01-01", "2026"]),
    st.fixed_dictionaries({}, optional={name: values(each) for name, each in DECLARATIONS.items()}),
)
def test_any_declared_values_give_valid_registry_output(cancer, procedure, date, findings):
    assert items(cancer, procedure, date, **findings)["primarySite"] == cancer[0].replace(".", "")
    found = bundled(written("fhir", [result("a", tumor(*cancer, **findings), procedure=procedure, date=date)]))
    assert sum(each["resourceType"] == "Observation" for each in found.values()) == 1 + len(findings)


def test_the_messages_demographics_are_coded_and_what_has_no_code_is_a_remark():
    patient = Patient(
        facility="GENERAL", sex="F", race="2106-3;Chinese;Unlisted", hispanic_origin="Not Hispanic or Latino",
        street="1 STREET", city="CITY", state="ny", postal_code="10001-0001", country="US",
    )  # fmt: skip
    far = replace(PATIENT, facility="A LONG FACILITY NAME", state="Statename")

    first, second = naaccr_patients(
        written("naaccr", [result("a", tumor(*LUNG), patient=each) for each in (patient, far)])
    )

    assert [first[name] for name in ("sexAssignedAtBirth", "race1", "race2", "race3", "spanishHispanicOrigin")] == [
        "2",
        "04",
        "01",
        "88",
        "0",
    ]
    names = ("reportingFacility", "addrAtDxState", "addrAtDxPostalCode", "addrAtDxCountry")
    assert [first["tumors"][0][name] for name in names] == ["GENERAL", "NY", "100010001", "USA"]
    assert "Unlisted" in first["tumors"][0]["textRemarks"]
    assert all(each in second["tumors"][0]["textRemarks"] for each in (far.facility, far.state))
