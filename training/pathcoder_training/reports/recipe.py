"""The whole way from a data folder to a checkpoint. A stage that has finished is not run again."""

import copy
import random
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from tqdm import tqdm

from pathcoder.errors import InputError
from pathcoder.readers import read
from pathcoder_training.encoder import TOKENIZER, Encoder, blend_weights, pretrained_tokenizer
from pathcoder_training.marrow.generator import generate as generate_synopses
from pathcoder_training.pretraining import pretrain, save_pretrained
from pathcoder_training.reports.config import Config
from pathcoder_training.reports.draws import Draws
from pathcoder_training.reports.example import Example, Tumor
from pathcoder_training.reports.generator import Generator
from pathcoder_training.reports.labelled import LabelledReport, read_labelled
from pathcoder_training.reports.network import Checkpoint, ReportNetwork
from pathcoder_training.reports.organs import organs
from pathcoder_training.reports.pages import as_read, read_pages
from pathcoder_training.reports.supervision import Supervisor
from pathcoder_training.reports.training import Trainer
from pathcoder_training.reports.wordings import built_in_wordings, question_bank
from pathcoder_training.reports.written import cases
from pathcoder_training.terminology.labels import Labels
from pathcoder_training.terminology.tree import Tree
from pathcoder_training.vocabulary import adapt_vocabulary

# The dev reports that are scored at each checkpoint.
_WATCHED_REPORTS = 200


class Recipe:
    def __init__(self, data: Path, config: Config, out: Path) -> None:
        self._data, self._config, self._out = data, config, out
        out.mkdir(parents=True, exist_ok=True)
        in_banks = {each.code for organ in organs() for each in organ.tumors}
        self.tree = Tree.load(data / "terminology", in_banks)
        self.labels = Labels.from_tables(data / "terminology", self.tree)

    def run(self, start: Checkpoint | None = None) -> None:
        """From `config.base`, or else on from the weights of `start`."""
        train, dev = self.examples("train"), self.examples("dev")
        checkpoint = start or self.untrained(train)
        torch.manual_seed(self._config.seed)
        checkpoint.network.add_declared_findings()
        trainer = Trainer(checkpoint, self.tree, train, self._config, self._out)
        trainer.train_picker()
        untrained = copy.deepcopy(checkpoint.network)
        trainer.train_reading(dev[:_WATCHED_REPORTS])
        blend_weights(checkpoint.network, untrained, self._config.trained_share if start else 1)
        trainer.narrow(dev[:_WATCHED_REPORTS], self.unlabelled(train))
        checkpoint.save(self._out)

    def examples(self, split: str) -> list[Example]:
        """By their page labels where there is a file SPLIT_by_page.*, and otherwise by distant supervision."""
        supervisor = Supervisor(self.labels, self.tree)
        labels = sorted(Path(self._config.pages or self._data / "reports").glob(f"{split}_by_page.*"))
        if pages := read_pages([*labels, *self._paths(split)]):
            return [supervisor.completed(as_read(page)) for page in tqdm(pages, desc=split, mininterval=2)]
        examples = [supervisor.locate(each) for each in tqdm(self.reports(split), desc=f"locating in {split}")]
        tumors = [tumor for example in examples for tumor in example.tumors]
        for key in ("site", "histology"):
            share = sum(key in tumor.answers for tumor in tumors) / max(len(tumors), 1)
            print(f"{split}: {share:.1%} of {len(tumors):,} {key} labels located", file=sys.stderr)
        return examples

    def reports(self, split: str) -> list[LabelledReport]:
        """Those of reports/SPLIT.*, and any other transcriptions of them, by id, in reports/SPLIT_other_scans.*."""
        reports = read_labelled(self._paths(split))
        by_id = {report.id: report for report in reports}
        scans = read(*sorted(self._data.glob(f"reports/{split}_other_scans.*")))
        return reports + [replace(by_id[scan.id], text=scan.text) for scan in scans if scan.id in by_id]

    def unlabelled(self, train: Sequence[Example]) -> list[Example]:
        """The training reports that have no label, and the other transcriptions of those that do."""
        labelled = {each.id for each in train}
        records = [each for each in read(*self._paths("train")) if each.id not in labelled]
        records += read(*sorted(self._data.glob("reports/train_other_scans.*")))
        return [as_read(Example(each.text, None, [Tumor()])) for each in records if each.text]

    def _paths(self, split: str) -> list[Path]:
        if not (paths := sorted(self._data.glob(f"reports/{split}.*"))):
            raise InputError(
                f"{self._data / 'reports'} has no file named {split}, such as {split}.jsonl or {split}.csv"
            )
        return paths

    def texts(self, train: Sequence[Example]) -> list[str]:
        """All that the base should know the language of, marrow included."""
        rng, count = random.Random(self._config.seed), self._config.generated_texts
        generator = Generator(Draws(self.labels, self.tree))
        questions = [
            *question_bank()["untaught"],
            *(each for some in built_in_wordings().values() for each in some),
        ]
        texts = [each.text for each in (*train, *cases(), *cases())] + questions * 3
        texts += [generator.report(rng).text for _ in range(count)]
        texts += [each.text for each in generate_synopses(count // 2, self._config.seed)]
        rng.shuffle(texts)
        return texts

    def untrained(self, train: Sequence[Example]) -> Checkpoint:
        base = self._out / "base"
        if not (base / TOKENIZER).exists():
            make_base(self.texts(train), self._config, base)
        torch.manual_seed(self._config.seed)
        encoder, coder = (
            Encoder.pretrained(str(base), each) for each in (self._config.layers, self._config.coder_layers)
        )
        return Checkpoint(ReportNetwork(encoder, coder, self.labels), pretrained_tokenizer(str(base)), self.labels, [])


def make_base(texts: Sequence[str], config: Config, folder: Path) -> None:
    """Adapt `config.base` to `texts`: its vocabulary, then masked-language-model pretraining."""
    encoder, tokenizer = Encoder.pretrained(config.base, config.layers), pretrained_tokenizer(config.base)
    if config.vocabulary_size:
        tokenizer = adapt_vocabulary(encoder, tokenizer, texts, config.vocabulary_size)
    if config.pretraining.steps:
        pretrain(encoder, tokenizer, texts, config.pretraining, config.seed, folder / "pretraining.pt")
    save_pretrained(encoder, tokenizer, folder)
