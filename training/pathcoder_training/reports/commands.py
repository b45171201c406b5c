"""The report models' commands. Those that start from a bundle's weights are in `pathcoder.cli.training`."""

from dataclasses import asdict, replace
from pathlib import Path

import click

import pathcoder
from pathcoder.bundle import Bundle
from pathcoder.errors import InputError
from pathcoder_training.options import FILE, FOLDER, models_option, show
from pathcoder_training.reports import evaluation
from pathcoder_training.reports.agreement import Case, development_cases
from pathcoder_training.reports.calibration import calibrate
from pathcoder_training.reports.config import Config
from pathcoder_training.reports.labelled import read_labelled
from pathcoder_training.reports.pages import read_pages
from pathcoder_training.reports.recipe import make_base
from pathcoder_training.reports.squad import read_squad
from pathcoder_training.reports.supervision import Supervisor
from pathcoder_training.terminology.labels import Labels
from pathcoder_training.terminology.tree import Tree

config_option = click.option("--config", type=FILE, help="A TOML file of settings that replace the defaults.")
base_option = click.option("--base", help="The BERT-family name or folder to start from.")


def read_config(path: Path | None, base: str | None) -> Config:
    config = Config().overridden(path)
    return replace(config, base=base or config.base)


@click.command("pretrain")
@click.argument("files", type=FILE, nargs=-1, required=True)
@click.option("--output", type=FOLDER, required=True, help="The folder to write, for a later --base.")
@base_option
@config_option
def pretrain(files: tuple[Path, ...], output: Path, base: str | None, config: Path | None) -> None:
    """Pretrain an encoder on the unlabelled reports in FILES, by masked-language modelling."""
    records = list(pathcoder.read(*files))
    for record in records:
        if record.error:
            click.echo(f"Skipped: {record.error}", err=True)
    make_base([record.text for record in records if not record.error], read_config(config, base), output)


@click.command("calibrate")
@click.argument("files", type=FILE, nargs=-1, required=True)
@models_option
@click.option("--output", type=FOLDER, required=True, help="The new bundle's folder.")
@click.option(
    "--accuracy",
    type=click.FloatRange(0.5, 1),
    default=0.95,
    show_default=True,
    help="The share of unreviewed answers that must agree with FILES.",
)
@click.option("--threshold", type=click.FloatRange(0, 1), help="Set the review threshold yourself.")
def calibrate_bundle(
    files: tuple[Path, ...], models: Path | None, output: Path, accuracy: float, threshold: float | None
) -> None:
    """Fit the probabilities and the review threshold to labelled FILES that the model was not trained on."""
    cases = [Case.of_page(page) for page in read_pages(files)] or [Case.of(each) for each in read_labelled(files)]
    calibration = calibrate(Bundle(models), cases, accuracy, output, threshold)
    if calibration.review_threshold > 1:
        click.echo("No threshold reaches that accuracy, so every report will need review.", err=True)
    show(asdict(calibration))


@click.command("reports")
@click.argument("files", type=FILE, nargs=-1)
@models_option
@click.option(
    "--terminology", type=FILE, help="The terminology folder, to locate the labels' phrases as training does."
)
def evaluate_reports(files: tuple[Path, ...], models: Path | None, terminology: Path | None) -> None:
    """Score the codes, evidence and findings on labelled FILES, or on the built-in development cases."""
    if pages := [Case.of_page(page) for page in read_pages(files)]:
        with pathcoder.load(models) as client:
            answers = list(client.code_many(case.text for case in pages))
        show({"count": len(pages)} | evaluation.page_scores(pages, answers))
        return
    reports = read_labelled(files)
    if files and not reports:
        raise InputError("there are no reports to score")
    cases = [Case.of(report) for report in reports] if files else development_cases()
    with pathcoder.load(models) as client:
        responses = list(client.code_many(case.text for case in cases))
    labels = Labels.load(Bundle(models).folder / "reports")
    figures = {"count": len(cases)} | evaluation.code_scores(cases, responses, labels)
    figures |= evaluation.review_scores(cases, responses)
    if files:
        supervisor = Supervisor(labels, Tree.load(terminology) if terminology else None)
        figures["spans"] = evaluation.evidence_scores([supervisor.locate(each) for each in reports], responses)
        figures["findings"] = evaluation.finding_scores(reports, responses, labels)
    show(figures)


@click.command("questions")
@click.argument("files", type=FILE, nargs=-1, required=True)
@models_option
def evaluate_questions(files: tuple[Path, ...], models: Path | None) -> None:
    """Score `pathcoder ask` on SQuAD-format FILES."""
    show({str(path): evaluation.question_scores(read_squad(path), models) for path in files})


TRAIN_COMMANDS = (pretrain, calibrate_bundle)
EVALUATE_COMMANDS = (evaluate_reports, evaluate_questions)
