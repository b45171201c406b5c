import base64
from dataclasses import astuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.wrappers import hl7_escaped, hl7_message
from pathcoder.readers import Patient
from tests.services.readers.pdfs import pdf

MSH = "MSH|^~\\&||LAB|||20250102||ORU^R01|control-1|P|2.5.1"
PID = "PID|1||900000001^^^^SS~0042^^^^MR||LASTNAME^FIRSTNAME||19500203"
OBR = "OBR|1||S25-007|11529-5^Surgical pathology^LN|||202501020930"
DIAGNOSIS = "22637-3^Any label^LN"


def obx(code, value, kind="TX", status="F"):
    return f"OBX|1|{kind}|{code}||{value}||||||{status}"


def message(*segments, end="\r"):
    return "".join(each + end for each in segments)


@pytest.fixture
def text_of(records_of):
    def read_one(*segments):
        (record,) = records_of("a.hl7", message(MSH, PID, OBR, *segments))
        assert not record.error
        return record.text

    return read_one


@pytest.mark.parametrize("end", ["\r", "\n", "\r\n", "\r\r\n", "<CR>\n", "<CR>"])
def test_sections_get_headings_and_identifiers_stay_out_of_the_text(records_of, end):
    segments = [
        obx("22636-5^Diagnosis^LN", "Melanoma in 2019."),
        obx(DIAGNOSIS, "Skin, back:"),
        obx(DIAGNOSIS, "Scar."),
    ]

    (record,) = records_of("export", message(MSH, PID, OBR, *segments, end=end))

    assert record.text == "CLINICAL HISTORY:\nMelanoma in 2019.\n\nFINAL DIAGNOSIS:\nSkin, back:\nScar."
    assert (record.id, record.collection_date, record.doubts) == ("S25-007", "202501020930", ())
    assert record.patient == Patient("0042", "900000001", "LASTNAME", "FIRSTNAME", "19500203", facility="LAB")


@pytest.mark.parametrize("line_end", ["\\.br\\", "~", "\\X0D\\\\X0A\\", "\\X0D0A\\", "\\.sp2\\", "\n"])
def test_each_way_to_break_a_line(text_of, line_end):
    assert text_of(obx(DIAGNOSIS, f"Adenocarcinoma,{line_end}NOS")) == "Adenocarcinoma,\nNOS"


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        ("H\\T\\E, 2\\S\\3 \\F\\ \\R\\ \\E\\br\\E\\", "H&E, 2^3 | ~ \\br\\"),
        ("\\H\\Carcinoma\\N\\ 5 \\XC2B5\\m", "Carcinoma 5 µm"),
        ("H&E, 10^9, and\\or carcinoma", "H&E, 10^9, and\\or carcinoma"),
        ("a\\.sk999999999\\b \\X0\\", "a b \\X0\\"),
    ],
)
def test_escapes_are_undone_and_what_is_none_is_kept(text_of, sent, meant):
    assert text_of(obx(DIAGNOSIS, sent)) == meant


def test_other_delimiters(records_of):
    content = message(MSH, PID, OBR, obx(DIAGNOSIS, "a\\F\\b")).translate(str.maketrans("|^\\", "#$!"))
    assert records_of("export", content)[0].text == "a#b"


def test_synoptic_answers_follow_their_questions_and_leave_the_history(text_of):
    assert text_of(
        obx("22636-5^History^LN", "Mass."),
        obx("60573-3^Template source^LN", "CAP eCC"),
        obx("60572-5^Template^LN", "1.2^KIDNEY: Nephrectomy^CAPECC", "ST"),
        obx("Header", "Tumor"),
        obx("7.1^Histologic Type^CAPECC", "7.2^Clear cell renal cell carcinoma^CAPECC", "CWE"),
        "OBX|5|NM|Size:||4.5|cm|||||F",
        obx("9^Pathologist^L", "LASTNAME^FIRSTNAME", "XPN"),
        obx("8^Grade^L", "G4", status="W"),
        "NTE|1||Reviewed.",
    ).split("\n")[3:] == [
        "SYNOPTIC REPORT:",
        "KIDNEY: Nephrectomy",
        "Tumor",
        "Histologic Type: Clear cell renal cell carcinoma",
        "Size: 4.5 cm",
        "",
        "COMMENT:",
        "Reviewed.",
    ]


def test_a_line_that_starts_with_a_protein_starts_no_message(text_of):
    assert text_of(obx(DIAGNOSIS, "Intact:\nMSH-2\nMSH6\nPMS2")) == "Intact:\nMSH-2\nMSH6\nPMS2"


def test_part_numbers_tie_diagnoses_to_specimens_and_line_numbers_are_left_out(text_of):
    def numbered(code, *values):
        return [f"OBX|1|TX|{code}|{number}|{value}||||||F" for number, value in enumerate(values, 1)]

    specimens = numbered("22633-2", "Stomach", "Colon")
    parts = text_of(*specimens, *numbered(DIAGNOSIS, "Gastritis.", "B. Carcinoma."))
    assert parts == "SPECIMEN:\n1. Stomach\n2. Colon\n\nFINAL DIAGNOSIS:\n1. Gastritis.\nB. Carcinoma."
    assert text_of(*specimens, *numbered(DIAGNOSIS, "No", "carcinoma", "seen.")).endswith(":\nNo\ncarcinoma\nseen.")


def test_printed_lines_under_a_local_code_are_one_text(text_of):
    lines = ["DIAGNOSIS:", "Colon: adeno-", "carcinoma."]
    assert text_of(*(obx("PATH^Pathology Report^L", each) for each in lines)) == "\n".join(lines)
    assert text_of(*(obx("&IMP^Impression^L", each) for each in lines[1:])) == "Impression: Colon: adeno-\ncarcinoma."


def test_the_orders_history_and_site_stand_in_for_missing_sections(records_of):
    order, specimen = f"{OBR}||||||Screening.", "SPM|1|||||||1^Breast|2^Left"
    (record,) = records_of("a.hl7", message(MSH, order, specimen, obx(DIAGNOSIS, "DCIS.")))
    assert record.text == "CLINICAL HISTORY:\nScreening.\n\nSPECIMEN:\nBreast Left\n\nFINAL DIAGNOSIS:\nDCIS."


def test_an_embedded_pdf_is_read_and_what_repeats_it_is_not(text_of):
    embedded = obx("11526-1", "^AP^PDF^Base64^" + base64.b64encode(pdf("Colon: adenocarcinoma.")).decode(), "ED")
    assert text_of(embedded, obx(DIAGNOSIS, "COLON: ADENOCARCINOMA.")) == "Colon: adenocarcinoma."


def test_orders_are_joined_by_accession_and_never_across_patients(records_of):
    child = "OBR|3||S25-007-SYN" + "|" * 26 + "^S25-007"
    segments = [PID, OBR, obx(DIAGNOSIS, "a"), "OBR|2||S25-008", obx(DIAGNOSIS, "b"), child, obx(DIAGNOSIS, "c")]
    segments += ["PID|2||0043^^^^MR", OBR, obx(DIAGNOSIS, "d")]

    records = records_of("a.hl7", message(MSH, *segments))

    assert [(each.id, each.text, each.patient.record_number) for each in records] == [
        ("S25-007", "a\nc", "0042"),
        ("S25-008", "b", "0042"),
        ("S25-007", "d", "0043"),
    ]


def test_batches_and_frames_hold_messages_that_may_share_an_id(records_of):
    messages = [hl7_message("same", each) for each in "ab"]
    batch = "FHS|^~\\&\rBHS|^~\\&\r{}{}BTS|2\rFTS|1\r".format(*messages)
    for content in (batch, "".join(f"\x0b{each}\x1c\r" for each in messages), "".join(map(str.strip, messages))):
        assert [(each.id, each.text) for each in records_of("export", content)] == [("same", "a"), ("same", "b")]


@pytest.mark.parametrize(("trailer", "cause"), [("BTS|3\r", "3 messages, but 1 came"), ("", "no BTS")])
def test_a_batch_that_lost_messages_says_so(records_of, trailer, cause):
    good, bad = records_of("a.hl7", "BHS|^~\\&\r" + hl7_message("a", "b") + trailer)
    assert good.text == "b" and cause in bad.error


def test_each_message_has_its_own_character_set(records_of):
    def sent(character_set, codec):
        return message(f"{MSH}||||||{character_set}", OBR, obx(DIAGNOSIS, "5 µm é")).encode(codec)

    good = (
        sent("8859/1", "latin-1") + sent("8859/15", "iso8859-15") + sent("UNICODE UTF-8", "utf-8") + sent("", "utf-8")
    )

    *records, undeclared, unknown = records_of("a.hl7", good + sent("", "latin-1") + sent("ISO IR87", "utf-8"))

    assert [each.text for each in records] == ["5 µm é"] * 4
    assert "--encoding" in undeclared.error and "MSH-18" in unknown.error
    assert records_of("a.hl7", sent("", "utf-16"), encoding="utf-16")[0].text == "5 µm é"


def test_no_cut_within_a_segment_passes_as_whole_or_costs_another_message(records_of):
    whole = message(MSH, OBR, obx("22636-5", "Secret history."), obx(DIAGNOSIS, "Secret carcinoma."))
    before, after = hl7_message("before", "a"), hl7_message("after", "b")
    # After a whole OBX, a message may well end.
    ends = {place + shift for place in range(len(whole)) if whole.startswith("|F\r", place) for shift in (1, 2, 3)}

    for length in set(range(3, len(whole))) - ends:
        first, cut, last = records_of("a.hl7", f"{before}{whole[:length]}\r{after}")

        assert (first.text, last.text) == ("a", "b")
        assert "a.hl7:5 " in cut.error or "possibly_truncated" in cut.doubts, length
        assert "Secret" not in cut.error


def test_a_message_with_only_background_sections_is_doubted(records_of):
    (record,) = records_of("a.hl7", message(MSH, OBR, obx("22636-5", "Melanoma?"), obx("22634-0", "Skin ellipse.")))
    assert record.doubts == ("no_diagnosis",)


def test_a_sender_that_gives_no_status_is_read(records_of):
    (record,) = records_of("a.hl7", message(MSH, OBR, "OBX|1|TX|22637-3||Colon:", "OBX|2|TX|22637-3||adenoma"))
    assert (record.text, record.doubts) == ("Colon:\nadenoma", ())


def test_a_preliminary_result_is_doubted_and_an_admission_is_refused(records_of):
    admission = message(MSH.replace("ORU^R01", "ADT^A01"), PID, obx("1^Weight", "70"))
    preliminary, other = records_of("a.hl7", message(MSH, OBR, obx(DIAGNOSIS, "a", status="P")) + admission)
    assert preliminary.doubts == ("preliminary_report",) and "not a result" in other.error


def order(status, issued=""):
    return f"{OBR}{'|' * 15}{issued}|||{status}"


@pytest.mark.parametrize(
    ("segments", "status", "text"),
    [
        ([order("F"), obx(DIAGNOSIS, "a")], "", "a"),
        ([order("C"), obx(DIAGNOSIS, "a")], "corrected", "a"),
        ([OBR, obx(DIAGNOSIS, "a", status="C")], "corrected", "a"),
        ([OBR, obx(DIAGNOSIS, "b", status="W"), obx(DIAGNOSIS, "a")], "corrected", "a"),
        ([order("X"), obx(DIAGNOSIS, "a")], "cancelled", "a"),
        ([order("X")], "cancelled", ""),
        ([order("C"), obx(DIAGNOSIS, "a", status="D")], "cancelled", ""),
        ([order("X"), order("F"), obx(DIAGNOSIS, "a")], "", "a"),
    ],
)
def test_a_correction_or_cancellation_says_so(records_of, segments, status, text):
    (record,) = records_of("a.hl7", message(MSH, PID, *segments))
    assert (record.status, record.text) == (status, text)


def test_what_a_registry_keeps_of_the_patient_and_the_version(records_of):
    pid = "PID|1||7^^^GENERAL&1.2&ISO^MRN||||19500203|F||W^White~A^^L^2028-9|1 MAIN ST^^TOWN^NY^12345^USA"
    pid += "|" * 11 + "N"
    stated, unstated = records_of(
        "a.hl7", message(MSH, pid, order("F", "202501071200"), obx(DIAGNOSIS, "a"), MSH, PID, OBR, obx(DIAGNOSIS, "a"))
    )
    assert "|".join(astuple(stated.patient)[6:]) == "GENERAL|F|White;2028-9|N|1 MAIN ST|TOWN|NY|12345|USA"
    assert (stated.patient.record_number, stated.issued, unstated.issued) == ("7", "202501071200", "20250102")


@given(st.text("ab |^~\\&\n.FXbr0µ").filter(lambda text: text.strip() and text != '""'))
def test_escaped_text_comes_back(records_of, text):
    assert records_of("a.hl7", message(MSH, OBR, obx(DIAGNOSIS, hl7_escaped(text))))[0].text == text
