"""The model card of the report models."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pathcoder_training.reports.network import Checkpoint

CARD = "MODEL_CARD.md"
_CARD = """\
# Report models

They find a pathology report's tumours, read their findings, and code them to ICD-O-3, over {sites} sites
and {histologies:,} histologies.
They assist a cancer registrar and are no diagnostic device. They read English only.

The extractor's encoder has {layers} layers and the coder's has {coder_layers}; both are {width} wide, with {pieces:,}
word pieces. The `pathcoder` default was trained on de-identified reports of The Cancer Genome Atlas: first with their
abstractors' labels, and then with a language model's labels of what each page says. It also read model-written,
model-labelled reports. No registrar has checked the last two. All that it knows of benign reports, rare tumours and
today's checklists comes from written text. Check it on your own reports before you rely on it.

Code names are the NCI Thesaurus's (National Cancer Institute, CC BY 4.0) or pathcoder's own. The ratings of site and
histology pairs are from NCI SEER's Cancer PathCHART, and the paired sites from Information Management Services (BSD
3-clause). ICD-O is WHO's copyright.

## Difference of each graph from torch

{differences}

## Runs of training

{history}

The built-in bundle is made by `make models`, and `pathcoder evaluate reports` scores any bundle. docs/performance.md
has the built-in one's scores on reports that it never saw, and `network.json` has each run's settings.
"""
_SCORES_HEADING = "\n## Scores\n"
_SCORES = """
It was last calibrated on {count:,} reports with page labels. On those, the whole answer is right for {whole_answer},
the site for {site} and the histology for {histology}. Of the cancers, {needs_no_review} need no review, and
{right_among_those} of those are right; {cancers_dismissed} were dismissed. The same reports chose the review threshold,
so expect somewhat less on others.
"""


def model_card(checkpoint: Checkpoint, differences: Mapping[str, float]) -> str:
    network = checkpoint.network
    return _CARD.format(
        sites=len(checkpoint.labels.sites),
        histologies=len(checkpoint.labels.histologies),
        layers=network.encoder.transformer.config.num_hidden_layers,
        coder_layers=network.coder.transformer.config.num_hidden_layers,
        width=network.encoder.width,
        pieces=checkpoint.tokenizer.get_vocab_size(),
        differences=", ".join(f"{name} {difference:.3f}" for name, difference in differences.items()),
        history="\n".join(f"{number}. {_described(run)}" for number, run in enumerate(checkpoint.history, 1)),
    )


def state_scores(folder: Path, count: int, scores: Mapping[str, Any]) -> None:
    """Replaces those that the card in `folder` has."""
    if (path := folder / CARD).exists():
        rest = path.read_text(encoding="utf-8").partition(_SCORES_HEADING)[0]
        path.write_text(rest + _SCORES_HEADING + _SCORES.format(count=count, **scores), encoding="utf-8")


def _described(run: Mapping[str, Any]) -> str:
    stage = "after narrowing, with the wide network as a teacher" if run.get("stage") == "recovery" else "of reading"
    scores = " and ".join(f"{score} for {name.removeprefix('dev_')}" for name, score in run["scores"].items())
    watched = f" Its quick check on development reports ended at {scores}." if scores else ""
    return f"{run['steps']:,} steps {stage}, on {run['reports']:,} real reports.{watched}"
