from click.testing import CliRunner

from pathcoder_training.findings.stated import main


def test_only_labelled_reports_count_whatever_the_label_says(tmp_path):
    rows = ["ER: negative.,positive", "ER is pending.,positive", "Carcinoma.,negative", "ER: positive.,"]
    file = tmp_path / "reports.csv"
    file.write_text("site,histology,text,er\n" + "".join(f"C50.9,8500/3,{row}\n" for row in rows))
    lines = CliRunner().invoke(main, [str(file)]).output.splitlines()
    assert lines[0] == "er: 3 labelled, 1 state a result, 1 only name it, 1 never name it"
    assert lines[1].startswith("pr: 0 labelled")
