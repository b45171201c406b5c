import json
import re
import signal
import subprocess

from playwright.sync_api import expect

from pathcoder import Record
from pathcoder.readers import Patient
from pathcoder.review.loading import Loader
from pathcoder.store.answer import Answer
from pathcoder.store.store import State
from pathcoder.v1.gateway_pb2 import LabelSynopsisResponse
from scripts.processes import PATHCODER, wait_until

SIGMOID = ("C18.7", "8140/3", {"grade": "G2"})
PATIENT = Patient(record_number="0042", facility="GENERAL")
COLON = "FINAL DIAGNOSIS:\nSigmoid colon, biopsy: Invasive adenocarcinoma."
ENTER = "document.body.dispatchEvent(new KeyboardEvent('keydown', {key: 'Enter', bubbles: true}))"
SELECT = """phrase => {
    const walker = document.createTreeWalker(document.getElementById("text"), NodeFilter.SHOW_TEXT);
    while (!walker.nextNode().data.includes(phrase));
    const node = walker.currentNode, start = node.data.indexOf(phrase);
    getSelection().setBaseAndExtent(node, start, node, start + phrase.length);
}"""


def paste(tab, text, id=""):
    page = tab.open()
    page.fill("textarea", text)
    page.fill(".adding [name=id]", id)
    tab.leave_by("Control+Enter")


def upload(page, files):
    page.set_input_files(
        "[type=file]", [{"name": name, "mimeType": "text/plain", "buffer": files[name]} for name in files]
    )
    with page.expect_navigation():
        page.get_by_role("button", name="Load", exact=True).click()


def lines(texts):
    return "".join(json.dumps({"id": id, "text": text}) + "\n" for id, text in texts.items()).encode()


def exported(tab):
    tab.open()
    return [json.loads(line) for line in tab.download("JSON Lines").splitlines()]


def decide(store, number):
    case = store.case(number)
    store.decide(number, case.revision, "second", Answer.suggested(case.said))


def add_synopsis(store, **said):
    response = LabelSynopsisResponse(id="M-1", labels=[{"name": "hypercellular", "probability": 0.99}], **said)
    response.embedding.extend([0.5] * 4)
    store.add("synopsis", [(Record("M-1", "Cellularity: increased."), response)])


def test_paste_correct_suspend_crash_restart_export(tab, page, serve, store, lung_report, tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    server = serve()
    tab.address = server.address
    paste(tab, lung_report, "S-1")
    expect(page.locator("#text mark.histology")).to_contain_text("squamous cell carcinoma")
    other_site = page.locator("#site-0 option").nth(1).get_attribute("value")
    page.select_option("#site-0", other_site)
    expect(page.locator(".site .alternative").first).to_be_visible()
    tab.recode("histology", "8083/3")
    page.fill("#pT-0", "yt3")
    page.keyboard.press("Enter")
    expect(page.locator("#text")).to_be_focused()
    page.wait_for_function("() => Object.values(sessionStorage).some(each => each.includes('yt3'))")

    # A decision that has no answer yet says so, and outlives its page.
    tab.ready()
    server.process.send_signal(signal.SIGSTOP)
    page.keyboard.press("Enter")
    expect(page.locator("#saved")).to_have_text("Saving S-1…")
    expect(page.locator("#slow")).to_be_visible()
    asked = []
    page.once("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    page.goto("about:blank")
    server.process.send_signal(signal.SIGCONT)
    wait_until(lambda: store.case(1).decided)
    assert asked == ["beforeunload"]
    expect(tab.open().locator("#unsaved")).to_contain_text("S-1 may not be saved")
    expect(page.get_by_text("Every case has been reviewed.")).to_be_visible()

    upload(page, {"waiting.txt": "Größe 2 cm.".encode("cp1252")})
    server.kill()
    assert not list(temporary.iterdir())
    assert server.start().address.split("/")[3] != tab.address.split("/")[3]
    tab.address = server.address
    (result,) = exported(tab)
    expect(page.locator("#jobs")).to_contain_text("waiting.txt: stopped before the end")
    (tumor,) = result["tumors"]
    assert (result["id"], result["needs_review"], result["case_finding"]) == ("S-1", False, "reportable")
    assert [tumor[axis]["candidates"][0]["code"] for axis in ("site", "histology")] == [other_site, "8083/3"]
    assert tumor["findings"]["pT"]["value"] == "ypT3"
    assert '"histologicTypeIcdO3">8083<' in tab.download("NAACCR")
    assert "squamous" not in server.output()


def test_html_stays_text_and_selections_give_the_right_offsets(tab, page, store, add):
    markup = "</div><script>window.ran = 1</script><img src=x onerror='window.ran = 1'> &amp; {{ 7 * 7 }} <!-- \"'"
    text = f"\n{markup}\r\n🔬🔬\0\r{COLON}\r\nCOMMENT: 🔬 the <b>last</b> words {markup}"
    add(markup, SIGMOID, text=text, place="<i>.jsonl:1")
    expect(tab.open().locator("td.id")).to_have_text(markup)
    tab.leave_by("Enter")
    expect(page.locator("h1")).to_have_text(markup)
    shown = page.text_content("#text")
    assert len(shown) == len(text) and shown.count(markup) == 2

    page.evaluate(SELECT, " the <b>last</b> words ")
    page.keyboard.press("s")
    expect(page.locator(".site .quote")).to_have_text("“the <b>last</b> words”")
    assert page.locator("main script, main img, main b, main i").count() == 0
    assert page.evaluate("window.ran") is None
    tab.accept()
    expect(page.locator("#saved")).to_contain_text(markup)
    start, end = store.case(1).decided.tumors[0].evidence["site"]
    assert text[start:end] == "the <b>last</b> words"


def test_tumours_are_added_removed_and_undone(tab, page, store, add):
    add("a", SIGMOID, text=COLON + "\n" + "No other lesion. " * 20)
    tab.open("cases/1").evaluate(SELECT, "No other lesion. " * 19)
    page.locator(".site").get_by_text("Use selection").click()
    expect(page.locator("#message")).to_contain_text("200 characters")
    tab.accept_is_met_with("was not made")

    page.get_by_role("button", name="Add a tumour").click()
    tab.search("site", "c619")
    tab.search("histology", "8550/3")
    expect(page.locator(".tumor .warning")).to_contain_text("Impossible pair")
    page.get_by_text("Remove").first.click()
    expect(page.locator("#site-0")).to_have_value("C61.9")
    page.keyboard.press("u")
    expect(page.locator("#site-1")).to_have_value("C61.9")
    tab.accept_is_met_with("impossible pair")
    assert store.case(1).decided is None
    tab.accept()
    assert store.case(1).decided.terms[2:] == ("C61.9", "8550/3")

    page.click("#undo")
    expect(page.locator("#message")).to_contain_text("undone")
    expect(page.locator("#site-1")).to_have_value("C61.9")
    assert store.case(1).decided is None


def test_synopses_are_labelled_through_a_gateway(tab, page, serve, front, root):
    page.goto(serve(root / "examples/synopses.jsonl", "--synopses", "--server", front.address).address)
    page.get_by_role("link", name="marrow-1").click()
    expect(page.get_by_label("plasma cell neoplasm")).to_be_checked()
    expect(page.locator("#text mark").first).to_be_visible()
    expect(page.locator("#similar")).to_contain_text("marrow-2")
    page.keyboard.press("l")
    page.keyboard.type("Granuloma <b>")
    page.keyboard.press("Enter")
    expect(page.get_by_label("granuloma <b>")).to_be_checked()
    page.get_by_label("iron deficiency").check()
    tab.accept()
    expect(page.locator("h1")).to_have_text(re.compile("marrow-[23]"))
    expect(page.get_by_label("granuloma <b>")).not_to_be_checked()
    page.click("#back")
    row = json.loads(tab.download("Training data"))
    assert {"granuloma <b>", "iron deficiency", "plasma cell neoplasm"} <= set(row["labels"])


def test_a_second_enter_accepts_neither_the_next_case_nor_a_query(tab, page, store, add):
    add("a", SIGMOID)
    add("b", ("C61.9", "8550/3"))
    tab.open("cases/1")
    page.add_init_script(f"addEventListener('DOMContentLoaded', () => {{ {ENTER} }})")
    tab.accept()
    tab.ready()
    expect(page.locator("#message")).to_be_hidden()
    page.evaluate(f"() => {{ {ENTER}; {ENTER} }}")
    expect(page.locator("#message")).to_contain_text("Accept again")
    tab.ready()
    expect(page.locator("h1")).to_have_text("b")
    assert [bool(store.case(number).decided) for number in (1, 2)] == [True, False]


def test_accept_loses_no_typed_search_and_no_failed_edit(tab, page, store, add):
    add("a", SIGMOID)
    tab.open("cases/1").keyboard.press("h")
    page.fill("#search-histology-0", "8317/3")
    page.select_option("#procedure", "biopsy")
    tab.accept_is_met_with("choose a code for “8317/3”")
    page.keyboard.press("Escape")
    page.route("**/preview", lambda route: route.abort())
    page.select_option("#grade-0", "G3")
    tab.accept_is_met_with("was not made")
    expect(page.locator("#grade-0")).to_have_value("G2")
    assert store.case(1).decided is None


def test_accept_saves_a_typed_label_and_the_doubtful_one_is_shown(tab, page, store):
    add_synopsis(store, needs_review=True, possible_labels=[{"name": "iron deficiency", "probability": 0.4}])
    expect(tab.open("?kind=synopsis").locator("td.number")).to_have_text("60%")
    tab.leave_by("Enter")
    expect(page.locator("#possible")).to_contain_text("iron deficiency (40%)")
    page.fill("#new-label", "Granuloma")
    with page.expect_navigation():
        page.click("[data-action=accept]")
    assert store.case(1).decided.labels == ("granuloma", "hypercellular")


def test_keys_change_nothing_by_accident_and_go_on_scrolling(tab, page, store, add):
    add("a", SIGMOID, text="Sigmoid colon: adenocarcinoma, grade 2." + "\nA line." * 200)
    tab.open("cases/1").keyboard.press("s")
    expect(page.locator(".matches button").first).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator("#text")).to_be_focused()
    page.focus("#grade-0")
    page.keyboard.press("l")
    page.keyboard.press("h")
    tab.search("histology", "malignant melanoma")
    expect(page.locator("#histology-0")).to_have_value("8720/3")
    page.keyboard.press("ArrowDown")
    page.wait_for_function("() => document.getElementById('text').scrollTop > 0")
    page.focus("#pT-0")
    page.keyboard.press("PageDown")
    page.wait_for_function("() => document.getElementById('text').scrollTop > 300")
    page.keyboard.press("Escape")
    tab.accept()
    (tumor,) = store.case(1).decided.tumors
    assert (tumor.site, tumor.findings) == ("C18.7", {"grade": "G2"})


def test_a_new_code_keeps_the_reviewers_tick_and_drops_the_old_evidence(tab, page, add):
    add("a", SIGMOID)
    tab.open("cases/1").uncheck("#reportable-0")
    expect(page.locator("#finding-not_reportable")).to_be_checked()
    tab.recode("histology", "8480/3")
    expect(page.locator("#reportable-0")).not_to_be_checked()
    expect(page.locator(".histology .quote")).to_have_text("No evidence marked")
    tab.accept()
    (result,) = exported(tab)
    assert (result["case_finding"], result["tumors"][0]["reportable"]) == ("not_reportable", "no")
    quoted = [result["tumors"][0][axis]["evidence"]["text"] for axis in ("site", "histology")]
    assert quoted == ["Sigmoid colon", ""]


def test_the_form_has_the_findings_that_apply_and_queries_the_nodes(tab, page, store, add):
    text = "Sigmoid colon: adenocarcinoma, grade 2." + "\nA line." * 200
    add("a", ("C50.4", "8500/3", {"er": "positive", "grade": "G2"}), text=text)
    expect(tab.open("cases/1").locator("#gleason-0, #tumor_deposits-0")).to_have_count(0)
    page.evaluate("document.getElementById('text').scrollTop = 2000")
    page.locator(".finding", has=page.locator("#er-0")).get_by_role("button").click()
    expect(page.locator("#text mark.finding")).to_be_in_viewport()
    tab.recode("site", "C18.7")
    expect(page.locator("#er-0, #laterality-0")).to_have_count(0)
    for name, typed in {"pT": "Tis (DCIS)", "pN": "N0 (i+)", "nodes_positive": "5", "size_mm": "12,5 mm"}.items():
        page.fill(f"#{name}-0", typed)
    tab.accept_is_met_with("is N0(i+), with 5 of its nodes positive")
    page.fill("#pT-0", "T2(m)")
    page.fill("#pN-0", "N0(sn)")
    page.fill("#nodes_positive-0", "0")
    page.keyboard.press("Enter")
    tab.accept()
    wanted = {"grade": "G2", "pT": "T2", "pN": "N0", "nodes_positive": "0", "size_mm": "12.5"}
    assert store.case(1).decided.tumors[0].findings == wanted


def test_a_decision_keeps_the_case_finding_and_the_exports_say_what_they_leave_out(tab, page, add):
    add("known", SIGMOID, said={"case_finding": "known_cancer", "procedure": "resection"})
    add("missed", said={"case_finding": "unsure"})
    add("bénin", said={"case_finding": "unsure"})
    tab.open("cases/1")
    tab.accept()
    page.keyboard.press("t")
    tab.search("site", "C18.7")
    tab.search("histology", "8140/3")
    expect(page.locator("#finding-reportable")).to_be_checked()
    tab.accept()
    tab.accept_is_met_with("still Unsure")
    page.keyboard.press("x")
    tab.accept()
    known, missed, benign = exported(tab)
    assert (known["case_finding"], known["procedure"], known["tumors"]) == ("known_cancer", "resection", [])
    assert known["known_cancers"][0]["findings"]["grade"]["value"] == "G2"
    assert (missed["case_finding"], benign["case_finding"]) == ("reportable", "not_reportable")
    expect(page.locator("#export")).to_contain_text("NAACCR holds 2 of them. It leaves out the 1")
    assert tab.download("NAACCR").count("<Patient>") == 2
    assert tab.download("CSV").startswith("\ufeffid,")


def test_the_list_opens_on_what_a_registry_needs_and_keeps_its_page(tab, page, store, add):
    add("benign")
    add("lung", ("C34.1", "8070/3"), collection_date="20250106", place="in/lab.csv:2")
    for number in range(51):
        add(f"S-{number}", SIGMOID)
    expect(tab.open().locator("tbody tr").first).to_contain_text(re.compile("lung.*2025-01-06lab.csv", re.S))
    page.get_by_role("link", name="Next").click()
    page.get_by_role("link", name="S-49").click()
    page.click("#back")
    expect(page.locator("td.id")).to_have_text(["S-49", "S-50"])
    for term in ("Squamous", "upper lobe", "c341"):
        page.fill("[name=term]", term)
        tab.leave_by("Enter")
        expect(page.locator("td.id")).to_have_text(["lung"])
    tab.open().get_by_role("link", name="1 not reportable").click()
    expect(page.locator("td.id")).to_have_text(["benign"])


def test_every_tumour_is_counted_and_can_be_reached(tab, page, add):
    add("a", ("C50.4", "8500/3"), SIGMOID, ("C61.9", "8140/3"))
    expect(tab.open("cases/1").get_by_text("3 tumours")).to_be_in_viewport()
    page.locator("#tumors").get_by_text("C61.9").click()
    expect(page.locator("#site-2")).to_be_in_viewport()
    expect(page.get_by_text("3 tumours")).to_be_in_viewport()


def test_undo_names_its_case_and_any_decision_can_be_withdrawn(tab, page, store, add):
    for id in "abcd":
        add(id, SIGMOID)
    tab.open("cases/1")
    tab.accept()
    tab.accept()
    tab.leave_by("n")
    for id in "ba":
        expect(page.locator("#undone")).to_have_text(id)
        tab.leave_by("u")
        expect(page.locator("#message")).to_contain_text(f"The decision on {id} is undone")
    expect(page.locator(".history")).to_contain_text(re.compile("undid the last decision.*8140/3, Grade G2", re.S))
    for number in (3, 4):
        decide(store, number)
    tab.open("cases/3").get_by_role("button", name="Reopen").click()
    expect(page.locator(".history")).to_contain_text("first reopened it")
    page.once("dialog", lambda dialog: dialog.accept())
    tab.open("cases/4")
    with page.expect_navigation():
        page.get_by_text("Delete case").click()
    assert [case.record.id for case in store.cases("report", decided=False)] == ["a", "b", "c"]
    assert not list(store.cases("report", decided=True))


def test_a_refused_tab_keeps_its_edits(tab, page, store, add):
    add("a", SIGMOID)
    tab.open("cases/1")
    tab.recode("site", "C20.9")
    decide(store, 1)
    tab.accept_is_met_with("decided by second after you opened it, as: Reportable; C18.7")
    assert store.case(1).state == State.ACCEPTED
    page.once("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.locator("#site-0")).to_have_value("C20.9")
    tab.accept()
    assert store.case(1).decided.terms == ("C20.9", "8140/3")


def test_a_file_is_asked_about_alone_and_nothing_is_loaded_twice(tab, page, store):
    row = "Accession,MRN,Text,Collected\r\n{},0042,Größe 2 cm. Colon: adenocarcinoma.,{}\r\n"
    message = (
        "MSH|^~\\&|LAB||||20250106||ORU^R01|1|P|2.5.1\rOBR|1||H-1\rOBX|1|TX|||Größe 2 cm. Colon: adenocarcinoma.\r"
    )
    files = {
        "lab.hl7": message.encode(),
        "marked.csv": row.format("U-1", "2025-01-06").encode("utf-8-sig"),
        "plain.csv": row.format("W-1", "3/4/2025").encode("cp1252"),
        "few.jsonl": lines({"J-1": "Größe 2 cm. Colon: adenocarcinoma.", "empty": " "}),
    }
    upload(tab.open(), files)
    counts = ["few.jsonl: 1 added, 1 failed", "lab.hl7: 1 added", "marked.csv: 1 added"]
    expect(page.locator("#jobs")).to_contain_text("3 added, 1 failed.")
    assert sorted(page.locator("#jobs .files li").all_text_contents()) == counts
    expect(page.locator(".question .line", has_text="Windows, Western")).to_contain_text("Größe")
    page.get_by_role("button", name="Windows, Western").click()
    page.get_by_role("button", name="Day first").click()
    expect(page.locator("#jobs")).to_contain_text("plain.csv: 1 added.")
    cases = {case.record.id: case for case in store.cases("report", decided=False)}
    assert list(cases) == ["H-1", "U-1", "J-1", "W-1"] and cases["W-1"].date == "2025-04-03"
    assert all("Größe" in case.record.text for case in cases.values())


def test_a_load_that_is_cut_short_says_so_after_a_restart(tab, page, review, store, local, told):
    stopping = Loader(store, local, told.append)

    def records():
        yield Record("a", COLON, place="lab.csv:2")
        yield Record.unreadable("lab.csv:3", "has an empty text")
        stopping.stop()
        yield Record("b", COLON, place="lab.csv:4")

    stopping.start("report", "lab.csv", records()).result()
    review.loader.loads = Loader(store, local, told.append).loads
    expect(tab.open().locator("#jobs")).to_contain_text("lab.csv: stopped before the end, with 1 added, 1 failed")
    expect(page.locator("#jobs .failures")).to_have_text("lab.csv:3 has an empty text")
    with page.expect_navigation():
        page.get_by_text("Dismiss").click()
    assert not Loader(store, local, told.append).loads


def test_a_correction_shows_what_it_replaces_and_reopens_its_case(tab, page, store, add):
    add("S-1", SIGMOID, patient=PATIENT)
    decide(store, 1)
    add("S-1", text="Sigmoid colon: tubular adenoma.", patient=PATIENT, status="corrected")
    assert store.case(1).decided is None
    expect(tab.open().locator("tbody tr")).to_have_text([re.compile("Lab.s correction")])
    tab.leave_by("Enter")
    page.get_by_text("It replaces an earlier version: Reportable; C18.7 8140/3").click()
    expect(page.locator("#replaces .removed")).to_contain_text("adenocarcinoma")
    page.get_by_text("Use its tumours").click()
    expect(page.locator("#site-0")).to_have_value("C18.7")
    page.keyboard.press("u")
    tab.accept_is_met_with("had a reportable tumour, and this has none")
    tab.accept()
    (result,) = exported(tab)
    assert (result["report_status"], result["tumors"]) == ("corrected", [])
    expect(tab.open("cases/1").locator("#replaced")).to_be_visible()


def test_a_patients_primaries_can_be_overruled(tab, page, store, add):
    for id, site, date in [("S-2", "C18.7", "20250201"), ("S-1", "C18.7", "20250106"), ("S-3", "C34.1", "20250301")]:
        add(id, (site, "8140/3"), patient=PATIENT, collection_date=date)
    tab.open("cases/1").click("#patient")
    expect(page.locator("#reports a")).to_have_text(["S-1", "S-2", "S-3"])
    primaries = page.locator(".primary-cancer")
    expect(primaries).to_have_count(2)
    expect(primaries.last.locator(".rule")).not_to_have_text("The first report of it")
    primaries.first.get_by_text("Make separate").last.click()
    expect(primaries).to_have_count(3)
    primaries.last.get_by_text("Join primary 2").click()
    expect(primaries).to_have_count(2)
    expect(primaries.last.locator(".rule").last).to_have_text("Decided by a reviewer")

    printed = subprocess.check_output([*PATHCODER, "patients", "--format", "jsonl", "--db", store.database.path])
    assert [each["reports"] for each in json.loads(printed)["primaries"]] == [["S-1"], ["S-2", "S-3"]]
    tab.open()
    assert tab.download("JSON Lines", "#export-patients") == printed.decode()
    tab.open("cases/3/patient").get_by_text("Go back to the rules").click()
    expect(primaries.first.locator("td.id a")).to_have_text(["S-1", "S-2"])
