"""The report models' commands that train from a bundle's weights."""

import copy
import random
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click
import torch

import pathcoder
from pathcoder.bundle import Bundle, seal
from pathcoder.errors import InputError
from pathcoder.reports.decoding import Calibration
from pathcoder_export.reports import export_reports, restore_reports
from pathcoder_export.staging import require_new, staged_bundle
from pathcoder_training.encoder import blend_weights
from pathcoder_training.options import FILE, FOLDER, POSITIVE, models_option, seed_option, show
from pathcoder_training.reports import evaluation
from pathcoder_training.reports.agreement import Case, development_cases
from pathcoder_training.reports.config import Config
from pathcoder_training.reports.example import Example
from pathcoder_training.reports.labelled import read_labelled
from pathcoder_training.reports.network import Checkpoint
from pathcoder_training.reports.squad import read_squad
from pathcoder_training.reports.supervision import Supervisor
from pathcoder_training.reports.training import Trainer

_HELD_ASIDE_SHARE = 0.2
_LEAST_REPORTS = 10
_EPOCHS = 8
# The picker has no new question to learn here, and each passage that it moves can tip a close call.
_PICKER_STEPS, _PICKER_RATE = 200, 3e-4
# Stopping short of the tuned weights keeps what many cases taught, and undoes most of what a stray label did.
_TUNED_SHARE = 0.65
# The reports that the model gets wrong are few, and are all that it has to learn.
_MISTAKES_SHARE = 0.4
_MOST_REPEATS = 8
# The development cases move by about this much from one run to the next.
_NOISE = 0.015

_output_option = click.option("--output", type=FOLDER, required=True, help="The new bundle's folder.")
_minutes_option = click.option(
    "--minutes", type=POSITIVE, default=6, show_default=True, help="How long each stage trains."
)


@click.command("tune")
@click.argument("files", type=FILE, nargs=-1, required=True)
@models_option
@_output_option
@_minutes_option
@seed_option
def tune(files: tuple[Path, ...], models: Path | None, output: Path, minutes: float, seed: int) -> None:
    """Fine-tune the report models on labelled FILES, write a bundle, and compare it with the current one."""
    require_new(output)
    source, reports = Bundle(models), list({report.text: report for report in read_labelled(files)}.values())
    if len(reports) < _LEAST_REPORTS:
        raise InputError(f"tuning needs at least {_LEAST_REPORTS} different reports, and there are {len(reports)}")
    random.Random(seed).shuffle(reports)
    held = round(_HELD_ASIDE_SHARE * len(reports))
    with staged_bundle(output, source.precision, source) as folder:
        checkpoint = restore_reports(source)
        supervisor = Supervisor(checkpoint.labels, None)
        examples = [supervisor.locate(report) for report in reports[held:]]
        met = _met(models, [Case.of(report) for report in reports[held:]])
        # A few hundred reports are learned by heart long before the time is up.
        config = Config.for_tuning(minutes, seed, 6e-5).within_epochs(_EPOCHS, len(examples))
        config = replace(config, picker=replace(config.picker, steps=_PICKER_STEPS, learning_rate=_PICKER_RATE))
        untuned = copy.deepcopy(checkpoint.network)
        _train(checkpoint, _with_mistakes_repeated(examples, met), config)
        blend_weights(checkpoint.network, untuned, _TUNED_SHARE)
        _export(checkpoint, source, folder)
    sets = {"held_aside": [Case.of(report) for report in reports[:held]], "development": development_cases()}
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
            _train(checkpoint, examples + again, replace(Config.for_tuning(minutes, seed, 1e-4), real_share=0.7))
            earlier += examples
            _export(checkpoint, source, folder)
            scores.append({"stage": str(path)} | evaluation.question_scores(scored, folder))
            click.echo(scores[-1], err=True)
    show(scores)


def _with_mistakes_repeated(examples: list[Example], met: Sequence[bool]) -> list[Example]:
    mistakes = [example for example, right in zip(examples, met, strict=True) if not right]
    wanted = sum(met) * _MISTAKES_SHARE / (1 - _MISTAKES_SHARE)
    return examples + mistakes * (min(round(wanted / max(len(mistakes), 1)), _MOST_REPEATS) - 1)


def _train(checkpoint: Checkpoint, examples: Sequence[Example], config: Config) -> None:
    torch.manual_seed(config.seed)
    with tempfile.TemporaryDirectory() as scratch:
        trainer = Trainer(checkpoint, None, examples, config, Path(scratch))
        trainer.train_picker()
        trainer.train_reading()


def _export(checkpoint: Checkpoint, source: Bundle, folder: Path) -> None:
    export_reports(checkpoint, folder, source.precision, Calibration(**source.read_json("reports/calibration.json")))
    seal(folder, source.precision)


def _met(models: Path | None, cases: Sequence[Case]) -> list[bool]:
    with pathcoder.load(models) as client:
        responses = client.code_many(case.text for case in cases)
        return [case.is_met_by(each) for case, each in zip(cases, responses, strict=True)]


TRAIN_COMMANDS = (tune, teach)
