"""The report models' commands that train from a bundle's weights."""

import random
from collections.abc import Sequence
from pathlib import Path

import click

import pathcoder
from pathcoder.bundle import Bundle, seal
from pathcoder.errors import InputError
from pathcoder.reports.calibration import Calibration
from pathcoder_export.reports import export_reports, restore_reports
from pathcoder_export.staging import require_new, staged_bundle
from pathcoder_training.options import FILE, FOLDER, POSITIVE, models_option, seed_option, show
from pathcoder_training.reports import evaluation, tuning
from pathcoder_training.reports.agreement import Case, development_cases
from pathcoder_training.reports.commands import base_option, config_option, read_config
from pathcoder_training.reports.example import Example
from pathcoder_training.reports.labelled import LabelledReport, read_labelled
from pathcoder_training.reports.network import Checkpoint
from pathcoder_training.reports.pages import as_read, read_pages
from pathcoder_training.reports.recipe import Recipe
from pathcoder_training.reports.squad import read_squad
from pathcoder_training.reports.supervision import Supervisor

_HELD_ASIDE_SHARE = 0.2
_LEAST_REPORTS = 10
# The development cases move by about this much from one run to the next.
_NOISE = 0.015

_output_option = click.option("--output", type=FOLDER, required=True, help="The new bundle's folder.")
_minutes_option = click.option(
    "--minutes", type=POSITIVE, default=6, show_default=True, help="How long each stage trains."
)


@click.command("reports")
@click.option("--data", type=FILE, required=True, help="A folder with reports/ and terminology/.")
@click.option(
    "--output", type=FOLDER, required=True, help="The checkpoint folder. A run that was stopped resumes there."
)
@click.option("--start", type=FILE, help="A bundle whose weights to go on from, in place of a base.")
@base_option
@config_option
def train_reports(data: Path, output: Path, start: Path | None, base: str | None, config: Path | None) -> None:
    """Train the extractor and the coder, from a base or on from a bundle."""
    if start and base:
        raise InputError("give --start or --base, not both")
    Recipe(data, read_config(config, base), output).run(restore_reports(Bundle(start)) if start else None)


@click.command("tune")
@click.argument("files", type=FILE, nargs=-1, required=True)
@models_option
@_output_option
@_minutes_option
@seed_option
def tune(files: tuple[Path, ...], models: Path | None, output: Path, minutes: float, seed: int) -> None:
    """Fine-tune the report models on labelled FILES, write a bundle, and compare it with the current one."""
    require_new(output)
    source, pages = Bundle(models), read_pages(files)
    labelled: Sequence[Example | LabelledReport] = pages or read_labelled(files)
    reports = list({report.text: report for report in labelled}.values())
    if len(reports) < _LEAST_REPORTS:
        raise InputError(f"tuning needs at least {_LEAST_REPORTS} different reports, and there are {len(reports)}")
    random.Random(seed).shuffle(reports)
    held = round(_HELD_ASIDE_SHARE * len(reports))
    cases = [Case.of_page(each) if isinstance(each, Example) else Case.of(each) for each in reports]
    with staged_bundle(output, source.precision, source) as folder:
        checkpoint = restore_reports(source)
        supervisor = Supervisor(checkpoint.labels, None)
        examples = [
            supervisor.completed(as_read(each)) if isinstance(each, Example) else supervisor.locate(each)
            for each in reports[held:]
        ]
        tuning.tune(checkpoint, examples, _met(models, cases[held:]), minutes, seed)
        _export(checkpoint, source, folder)
    sets = {"held_aside": cases[:held], "development": development_cases()}
    before, after = (
        {name: evaluation.share(_met(each, cases)) or 0.0 for name, cases in sets.items()} for each in (models, output)
    )
    worse = after["held_aside"] < before["held_aside"] or after["development"] < before["development"] - _NOISE
    show({"trained_on": len(examples), "held_aside": held, "before": before, "after": after, "worse": worse})
    if worse:
        click.echo("The new bundle is WORSE than the current one. Keep the current one.", err=True)


@click.command("questions")
@click.argument("files", type=FILE, nargs=-1, required=True)
@click.option("--dev", type=FILE, required=True, help="A SQuAD-format file to score after each stage.")
@models_option
@_output_option
@_minutes_option
@seed_option
def teach(files: tuple[Path, ...], dev: Path, models: Path | None, output: Path, minutes: float, seed: int) -> None:
    """Teach the extractor the questions of SQuAD-format FILES, one stage for each file, and write a bundle."""
    require_new(output)
    source, stages, scored = Bundle(models), [read_squad(path) for path in files], read_squad(dev)
    if not all(stages):
        raise InputError(f"{files[stages.index([])]} has no paragraphs")
    scores = [{"stage": "start"} | evaluation.question_scores(scored, models)]
    with staged_bundle(output, source.precision, source) as folder:
        checkpoint = restore_reports(source)
        earlier: list[Example] = []
        for path, examples in zip(files, stages, strict=True):
            # Some of the earlier stages come again, or their questions would be forgotten.
            again = random.Random(seed).sample(earlier, min(len(earlier), len(examples) // 2))
            tuning.teach(checkpoint, examples + again, minutes, seed)
            earlier += examples
            _export(checkpoint, source, folder)
            scores.append({"stage": str(path)} | evaluation.question_scores(scored, folder))
            click.echo(scores[-1], err=True)
    show(scores)


def _export(checkpoint: Checkpoint, source: Bundle, folder: Path) -> None:
    export_reports(checkpoint, folder, source.precision, Calibration.load(source))
    seal(folder, source.precision)


def _met(models: Path | None, cases: Sequence[Case]) -> list[bool]:
    with pathcoder.load(models) as client:
        responses = client.code_many(case.text for case in cases)
        return [case.is_met_by(each) for case, each in zip(cases, responses, strict=True)]


TRAIN_COMMANDS = (train_reports, tune, teach)
