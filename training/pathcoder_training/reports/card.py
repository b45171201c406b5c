"""The model card of the report models."""

import json
from collections.abc import Mapping

from pathcoder_training.reports.network import Checkpoint

_CARD = """\
# Report models

They find a pathology report's tumours and code them to ICD-O-3, over {sites} sites and {histologies:,} histologies.
They assist a cancer registrar and are no diagnostic device. They read English only.

The extractor's encoder has {layers} layers and the coder's has {coder_layers}; both are {width} wide, with {pieces:,}
word pieces. The `pathcoder` default was trained on de-identified reports of The Cancer Genome Atlas, with their
abstractors' labels, and on model-written, model-labelled reports that no registrar has checked. All that it knows of
benign reports, rare tumours and several primaries comes from the latter. Check it on your own reports before you rely
on it.

Code names are the NCI Thesaurus's (National Cancer Institute, CC BY 4.0) or pathcoder's own. The ratings of site and
histology pairs are from NCI SEER's Cancer PathCHART, and the paired sites from Information Management Services (BSD
3-clause). ICD-O is WHO's copyright.

## Difference of each graph from torch

{differences}

## Runs of training

```json
{history}
```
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
        history=json.dumps(checkpoint.history, indent=1),
    )
