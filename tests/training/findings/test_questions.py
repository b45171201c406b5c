from pathcoder.findings.declaration import DECLARATIONS
from pathcoder_training.reports.wordings import built_in_wordings, question_bank

BANK = question_bank()


def test_every_question_has_rewordings_to_train_on_and_to_hold_out():
    keys = {*DECLARATIONS, "site", "histology", "laterality"}
    assert built_in_wordings().keys() == BANK["held_out"]["rewordings"].keys() == keys
    assert all(len(wordings) >= 12 for wordings in built_in_wordings().values())


def test_no_wording_is_in_two_lists():
    held_out = BANK["held_out"]
    lists = [BANK["untaught"], *built_in_wordings().values(), held_out["untaught"], *held_out["rewordings"].values()]
    wordings = [wording.lower() for each in lists for wording in each]
    assert len(wordings) == len(set(wordings))
