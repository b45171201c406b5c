"""Whether reviewing some hospitals' reports improves the model on their others: python -m benchmarks.review_tuning FILE

FILE has labelled reports, with a `hospital` column, that the model was not trained on. Its labels stand in for the
reviewer. The decisions go into a real database, from which `pathcoder train tune` learns.
"""

import json
import random
import subprocess
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

import pathcoder
from benchmarks.workload import conclude
from pathcoder.store.answer import Answer, TumorAnswer
from pathcoder.store.database import Database
from pathcoder.store.store import Store
from pathcoder.store.worklist import WorkList
from pathcoder_training.options import models_option
from pathcoder_training.reports.agreement import Case
from pathcoder_training.reports.labelled import LabelledReport, read_labelled
from scripts.processes import PATHCODER


@click.command()
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option("--reviewed", default=200, show_default=True, help="How many reports are reviewed.")
@click.option("--others", default=120, show_default=True, help="How many more those hospitals must have.")
@click.option("--minutes", default=6.0, show_default=True, help="How long to train.")
@click.option("--seed", default=0, show_default=True)
@models_option
def main(file: Path, reviewed: int, others: int, minutes: float, seed: int, models: Path | None) -> None:
    hospital_of = {record.id: record.fields["hospital"] for record in pathcoder.read(file)}
    hospitals: list[str] = []
    sizes = Counter(hospital_of.values())
    for name, _ in sizes.most_common():
        if sum(sizes[each] for each in hospitals) < reviewed + others:
            hospitals.append(name)
    reports = read_labelled([file])
    random.Random(seed).shuffle(reports)
    theirs = [each for each in reports if hospital_of[each.id] in hospitals]
    sets = {
        f"the other reports of these {len(hospitals)} hospitals": theirs[reviewed:],
        "other hospitals' reports": [each for each in reports if hospital_of[each.id] not in hospitals],
    }
    with tempfile.TemporaryDirectory() as folder:
        database, tuned = Database(Path(folder, "review.db"), create=True), Path(folder, "tuned")
        _review(Store(database), theirs[:reviewed], models)
        print(f"{WorkList(database).totals('report')['corrected']} of {reviewed} reports were corrected", flush=True)
        options = ["--output", str(tuned), "--minutes", str(minutes), "--seed", str(seed)]
        options += ["--models", str(models)] if models else []
        command = [*PATHCODER, "train", "tune", str(database.path), *options]
        verdict = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        print(f"pathcoder train tune: {verdict}", flush=True)
        gains = [_compare(name, some, models, tuned) for name, some in sets.items() if some]
    conclude(
        {"more of these hospitals' other reports are right": gains[0] > 0, "not called worse": not verdict["worse"]}
    )


def _review(store: Store, reports: Sequence[LabelledReport], models: Path | None) -> None:
    """The main tumour's codes are kept where the label allows them, and replaced where not. No phrase is marked."""
    records = [pathcoder.Record(each.id, each.text) for each in reports]
    with pathcoder.load(models) as client:
        store.add("report", zip(records, client.code_many(records), strict=True))
    for report, case in zip(reports, store.cases("report", decided=False), strict=True):
        tumor, tumors = next(iter(case.answer.tumors), TumorAnswer()), []
        for wanted in Case.of(report).tumors:
            site = tumor.site if wanted.accepts("site", tumor.site) else wanted.sites[-1]
            histology = tumor.histology if wanted.accepts("histology", tumor.histology) else wanted.histologies[-1]
            tumors.append(replace(tumor, site=site, histology=histology))
        store.decide(case.number, case.revision, "labels", Answer(tuple(tumors)))


def _compare(name: str, reports: Sequence[LabelledReport], models: Path | None, tuned: Path) -> int:
    """Prints how often site and histology are both right, and returns the gain."""
    before, after = _right(reports, models), _right(reports, tuned)
    print(
        f"{name}: {len(before)} -> {len(after)} of {len(reports)} right "
        f"({len(after - before)} mended, {len(before - after)} broken)",
        flush=True,
    )
    return len(after) - len(before)


def _right(reports: Sequence[LabelledReport], models: Path | None) -> set[str]:
    with pathcoder.load(models) as client:
        responses = client.code_many((each.text for each in reports), findings=["laterality"])
        return {each.id for each, said in zip(reports, responses, strict=True) if Case.of(each).is_met_by(said)}


if __name__ == "__main__":
    main()
