"""The marrow model's commands. Those that start from a bundle's weights are in `pathcoder.cli.training`."""

import json
from dataclasses import asdict
from pathlib import Path
from random import Random

import click

from pathcoder.bundle import Bundle
from pathcoder.errors import InputError
from pathcoder.marrow.flow import MAX_ORDERS
from pathcoder.marrow.model import AspirateModel
from pathcoder_training.marrow import active, simulation
from pathcoder_training.marrow.case import distinct
from pathcoder_training.marrow.case_files import (
    DEVELOPMENT_CASES,
    append_cases,
    read_cases,
    read_pool,
    write_sheet,
)
from pathcoder_training.marrow.recipes import Tuning
from pathcoder_training.marrow.report import render_report
from pathcoder_training.marrow.scores import Scores, predict, score
from pathcoder_training.options import COUNT, FILE, NEW_FILE, models_option, seed_option, show


@click.command("marrow")
@click.argument("files", type=FILE, nargs=-1)
@models_option
@click.option("--report", type=NEW_FILE, help="Write an HTML report to this file.")
@click.option("--orders", type=click.IntRange(1, MAX_ORDERS), help="As for `pathcoder aspirate`.")
@click.option("--knockout-cases", type=COUNT, default=10, show_default=True, help="Cases per label for the top words.")
def evaluate(
    files: tuple[Path, ...], models: Path | None, report: Path | None, orders: int | None, knockout_cases: int
) -> None:
    """Score the marrow model on labelled FILES, or on the built-in development cases."""
    if report and not report.parent.is_dir():
        raise InputError(f"there is no folder {report.parent} for the report")
    cases = read_cases(files or [DEVELOPMENT_CASES])
    model = AspirateModel(Bundle(models))
    responses = predict(model, cases, orders or 0, embed=bool(report))
    summary = Scores(cases, responses).summary()
    summary["micro_f1_one_order"] = score(model, cases, 1).summary()["micro_f1"]
    show({"cases": len(cases), **summary})
    if report:
        report.write_text(render_report(model, cases, responses, summary, knockout_cases), encoding="utf-8")
        click.echo(f"Wrote {report}", err=True)


@click.command("marrow-propose")
@click.argument("pool", type=FILE, nargs=-1, required=True)
@click.option(
    "--labelled", type=FILE, multiple=True, help="The cases labelled so far. With none, the first are random."
)
@click.option("--output", type=NEW_FILE, required=True, help="The CSV file to write, for someone to label.")
@click.option("--enough", type=COUNT, default=active.ENOUGH_CASES, show_default=True, help="Cases wanted per label.")
@click.option("--most", type=COUNT, default=active.MOST_CANDIDATES, show_default=True, help="Cases to propose at most.")
@models_option
@seed_option
def propose(
    pool: tuple[Path, ...],
    labelled: tuple[Path, ...],
    output: Path,
    enough: int,
    most: int,
    models: Path | None,
    seed: int,
) -> None:
    """Choose the synopses of POOL that are most worth labelling next."""
    if output.exists() or output.suffix.lower() != ".csv":
        raise InputError(f"--output must be a new .csv file, so that no labels are overwritten; {output} is not")
    known = distinct(read_cases(labelled)) if labelled else []
    seen = {case.key for case in known}
    unlabelled = [case for case in distinct(read_pool(pool)) if case.key not in seen]
    if not unlabelled:
        raise InputError("the pool has no synopsis that is still unlabelled")
    model, random = AspirateModel(Bundle(models)), Random(seed)
    if known:
        if unknown := sorted(active.rare_labels(known, (), enough).keys() - set(model.settings.labels)):
            raise InputError(f"the model cannot look for {unknown}: train it on the labelled cases, and pass --models")
        places = active.propose(active.label_chances(model, unlabelled), known, random, enough, most)
    else:
        places = random.sample(range(len(unlabelled)), min(active.FIRST_SAMPLE, most, len(unlabelled)))
    if not places:
        click.echo(f"Every label has {enough} cases. Raise --enough to go on.", err=True)
        return
    chosen = [unlabelled[place] for place in places]
    rows = [
        {"id": case.id, "text": case.text, "suggested": "; ".join(each.name for each in response.labels), "labels": ""}
        for case, response in zip(chosen, predict(model, chosen), strict=True)
    ]
    write_sheet(output, rows)
    click.echo(f"Wrote {len(rows)} cases to {output}. Fill in its `labels` column.", err=True)


@click.command("marrow-accept")
@click.argument("sheets", type=FILE, nargs=-1, required=True)
@click.option("--labelled", type=NEW_FILE, required=True, help="The JSON Lines file of labelled cases to add to.")
def accept(sheets: tuple[Path, ...], labelled: Path) -> None:
    """Add the rows of SHEETS whose labels are filled in to the labelled cases, and list the labels still rare."""
    known = distinct(read_cases([labelled])) if labelled.exists() else []
    unchanged = {(case.key, case.labels, case.uncertain) for case in known}
    filled = distinct(read_cases(sheets, skip_unlabelled=True))
    new = [case for case in filled if (case.key, case.labels, case.uncertain) not in unchanged]
    append_cases(labelled, new)
    cases = distinct([*known, *new])
    show({"accepted": len(new), "cases": len(cases), "rare": active.rare_labels(cases)})


@click.command("marrow-active-learning")
@click.argument("files", type=FILE, nargs=-1)
@click.option("--repeats", type=COUNT, default=5, show_default=True)
@click.option("--generated", type=COUNT, default=12_000, show_default=True, help="The archive's size, with no FILES.")
@click.option("--base", help="Fine-tune this BERT-family model in each round, in place of a linear one. Needs a GPU.")
@click.option("--layers", type=COUNT, help="Keep only the first layers of --base.")
@seed_option
def simulate(
    files: tuple[Path, ...], repeats: int, generated: int, base: str | None, layers: int | None, seed: int
) -> None:
    """Compare active learning with random sampling, on labelled FILES or on a generated archive."""
    cases = distinct(read_cases(files)) if files else simulation.routine_archive(generated, seed)
    if base:
        learn = simulation.transformer_learner(cases, base, layers, Tuning(generated_share=0, seed=seed))
    else:
        learn = simulation.linear_learner(cases)
    for repeat in range(repeats):
        for played in simulation.simulate(cases, learn, seed + repeat):
            # One line a round, so that a long run can be followed.
            click.echo(json.dumps({"repeat": repeat + 1, **asdict(played)}))


TRAIN_COMMANDS = (propose, accept)
EVALUATE_COMMANDS = (evaluate, simulate)
