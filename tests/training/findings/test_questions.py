import tomllib
from importlib.resources import files

from pathcoder.findings import QUESTIONS

BANK = tomllib.loads(files("pathcoder_training.findings").joinpath("questions.toml").read_text(encoding="utf-8"))


def test_every_question_has_rewordings_to_train_on_and_to_hold_out():
    keys = {*QUESTIONS, "site", "histology", "laterality"}
    assert BANK["rewordings"].keys() == BANK["held_out"]["rewordings"].keys() == keys
    assert all(len(wordings) >= 30 for wordings in BANK["rewordings"].values())


def test_no_wording_is_in_two_lists():
    lists = [
        wordings for part in (BANK, BANK["held_out"]) for wordings in (part["untaught"], *part["rewordings"].values())
    ]
    wordings = [wording.lower() for each in lists for wording in each] + [each.lower() for each in QUESTIONS.values()]
    assert len(wordings) == len(set(wordings))
