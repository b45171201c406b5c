import json
import re
from pathlib import Path

from playwright.sync_api import expect

from pathcoder.store.store import State

expect.set_options(timeout=20_000)

COLON = "FINAL DIAGNOSIS:\nSigmoid colon, biopsy: Invasive adenocarcinoma."
SELECT = """phrase => {
    const walker = document.createTreeWalker(document.getElementById("text"), NodeFilter.SHOW_TEXT);
    while (!walker.nextNode().data.includes(phrase));
    const node = walker.currentNode, start = node.data.indexOf(phrase);
    getSelection().setBaseAndExtent(node, start, node, start + phrase.length);
}"""


def press_and_leave(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def paste(page, address, text, id=""):
    page.goto(address)
    page.fill("textarea", text)
    page.fill(".adding [name=id]", id)
    press_and_leave(page, "Control+Enter")


def type_code(page, axis, query):
    expect(page.locator(f"[data-axis={axis}] input:focus")).to_be_visible()
    page.keyboard.type(query)
    page.keyboard.press("Enter")


def download(page, title):
    with page.expect_download() as started:
        page.locator("#export").get_by_text(title).click()
    return Path(started.value.path()).read_text()


def write_lines(path, texts):
    path.write_text("".join(json.dumps({"id": id, "text": text}) + "\n" for id, text in texts.items()))
    return path


def test_paste_correct_crash_restart_export(page, serve, lung_report):
    server = serve()
    paste(page, server.address, lung_report, "S-1")
    expect(page.locator("#text mark.histology")).to_contain_text("squamous cell carcinoma")
    expect(page.locator("#site-0 option")).to_have_count(5)
    other_site = page.locator("#site-0 option").nth(1).get_attribute("value")
    page.select_option("#site-0", other_site)
    expect(page.locator(".site .alternative").first).to_be_visible()
    page.keyboard.press("h")
    type_code(page, "histology", "basaloid squamous")
    expect(page.locator("#histology-0")).to_have_value("8083/3")
    page.fill("[data-finding=pT]", "yt3")
    page.keyboard.press("Enter")
    press_and_leave(page, "Enter")
    expect(page.get_by_text("Every case has been reviewed.")).to_be_visible()

    old_address = server.address
    server.kill()
    assert server.start().address.split("/")[3] != old_address.split("/")[3]
    page.goto(server.address + "?state=corrected")
    (result,) = map(json.loads, download(page, "JSON Lines").splitlines())
    (tumor,) = result["tumors"]
    assert (result["id"], result["needs_review"]) == ("S-1", False)
    assert [tumor[axis]["candidates"][0]["code"] for axis in ("site", "histology")] == [other_site, "8083/3"]
    assert tumor["findings"]["pT"]["value"] == "ypT3"
    assert '"histologicTypeIcdO3">8083<' in download(page, "NAACCR")
    page.click("tbody tr")
    expect(page.locator("#histology-0")).to_have_value("8083/3")
    assert "squamous" not in server.output()


def test_html_stays_text_and_selections_give_the_right_offsets(page, serve, store, tmp_path):
    markup = "</div><script>window.ran = 1</script><img src=x onerror='window.ran = 1'> &amp; {{ 7 * 7 }} <!-- \"'"
    text = f"\n{markup}\r\n🔬🔬\0\r{COLON}\r\nCOMMENT: 🔬 the <b>last</b> words {markup}"
    server = serve(write_lines(tmp_path / "<i>.jsonl", {markup: text}))
    page.goto(server.address)
    expect(page.locator("td.id")).to_have_text(markup)
    press_and_leave(page, "Enter")
    expect(page.locator("h1")).to_have_text(markup)
    shown = page.text_content("#text")
    assert len(shown) == len(text) and shown.count(markup) == 2

    page.evaluate(SELECT, " the <b>last</b> words ")
    page.keyboard.press("s")
    expect(page.locator(".site .quote")).to_have_text("“the <b>last</b> words”")
    assert page.locator("main script, main img, main b, main i").count() == 0
    assert page.evaluate("window.ran") is None
    press_and_leave(page, "Enter")
    expect(page.locator("#saved")).to_contain_text(markup)
    start, end = store.case(1).decided.tumors[0].evidence["site"]
    assert text[start:end] == "the <b>last</b> words"


def test_tumours_are_added_removed_and_undone(page, serve, store):
    paste(page, serve().address, COLON + "\n" + "No other lesion. " * 20)
    page.evaluate(SELECT, "No other lesion. " * 19)
    page.locator(".site").get_by_text("Use selection").click()
    expect(page.locator("#message")).to_contain_text("200 characters")

    page.get_by_role("button", name="Add a tumour").click()
    type_code(page, "site", "c619")
    type_code(page, "histology", "8550/3")
    expect(page.locator(".tumor .warning")).to_contain_text("Impossible pair")
    page.get_by_text("Remove").first.click()
    expect(page.locator("#site-0")).to_have_value("C61.9")
    page.keyboard.press("u")
    expect(page.locator("#site-1")).to_have_value("C61.9")
    page.keyboard.press("Enter")
    expect(page.locator("#message")).to_contain_text("Accept again")
    assert store.case(1).decided is None
    press_and_leave(page, "Enter")
    assert store.case(1).decided.terms[2:] == ("C61.9", "8550/3")

    page.click("#undo")
    expect(page.locator("#message")).to_contain_text("undone")
    expect(page.locator("#site-1")).to_have_value("C61.9")
    assert store.case(1).decided is None


def test_one_key_moves_on_and_a_second_tab_cannot_overwrite(page, serve, store, tmp_path):
    page.goto(serve().address)
    file = write_lines(tmp_path / "batch.jsonl", {"a": COLON, "b": COLON, "empty": " ", "c": COLON})
    page.set_input_files("[type=file]", file)
    page.get_by_role("button", name="Load").click()
    expect(page.locator("#jobs")).to_contain_text("3 added, 1 failed.")
    expect(page.locator("#jobs li")).to_have_text("batch.jsonl:3 has an empty text")
    press_and_leave(page, "Enter")
    press_and_leave(page, "n")
    expect(page.locator("h1")).to_have_text("b")

    second = page.context.new_page()
    second.goto(page.url)
    second.get_by_text("Remove").click()
    expect(second.locator("#panel")).to_contain_text("No tumour")
    press_and_leave(page, "Enter")
    expect(page.locator("h1")).to_have_text("c")
    second.keyboard.press("Enter")
    expect(second.locator("#message")).to_contain_text("decided by first after you opened it")
    assert [store.case(number).state == State.ACCEPTED for number in (1, 2, 3)] == [False, True, False]


def test_synopses_are_labelled_through_a_gateway(page, serve, front, root):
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
    press_and_leave(page, "Enter")
    expect(page.locator("h1")).to_have_text(re.compile("marrow-[23]"))
    expect(page.get_by_label("granuloma <b>")).not_to_be_checked()
    page.click("#back")
    row = json.loads(download(page, "Training data"))
    assert {"granuloma <b>", "iron deficiency", "plasma cell neoplasm"} <= set(row["labels"])
