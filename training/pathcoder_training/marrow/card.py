"""Writes the marrow model's card from what its training recorded."""

from pathcoder_training.marrow.network import Checkpoint

_CARD = """\
# Marrow model

Gives a bone-marrow aspirate synopsis one or more of these labels: {labels}.

It is a {layers}-layer encoder of width {width}, and assigns a label at a probability of {threshold}.

## Training

| run | labelled cases | share of generated text | validation cases | micro F1 | macro F1 |
| --- | --- | --- | --- | --- | --- |
{runs}

The validation cases also chose the epoch and the threshold, so these scores are somewhat high.

## Limits

**The default model is trained on generated text and model-written cases, with no patient's synopsis.** No
haematopathologist has checked its labels. The first three runs made it, and any later one is a fine-tuning.

It is a research and triage aid, not a diagnostic device. It reads English, and knows nothing but the text: not the
patient's age, nor a lab's reference ranges. Measure it on your own cases, and fine-tune it on a few hundred of them:

    pathcoder evaluate marrow cases.csv --report report.html
    pathcoder train marrow cases.csv --output my-models

A model can memorise its training text, so guard a fine-tuned one as you do the cases.
"""


def model_card(model: Checkpoint) -> str:
    runs = []
    for number, run in enumerate(model.history, 1):
        scores = [(run["validation"] or {}).get(name, "") for name in ("micro_f1", "macro_f1")]
        cells = (number, run["cases"], f"{run['generated_share']:.0%}", run["validation_cases"], *scores)
        runs.append(f"| {' | '.join(map(str, cells))} |")
    return _CARD.format(
        labels=", ".join(model.settings.labels),
        layers=model.network.encoder.transformer.config.num_hidden_layers,
        width=model.network.encoder.width,
        threshold=model.settings.threshold,
        runs="\n".join(runs),
    )
