"""What `--explain` costs beside a label, and how often its top word is that of trying every word."""

from itertools import islice

import click
import numpy as np

import pathcoder
from benchmarks.timing import drain, seconds
from benchmarks.workload import conclude, endless_synopses
from pathcoder.bundle import Bundle
from pathcoder.marrow.flow import SynopsisLabeler
from pathcoder.marrow.model import AspirateModel


@click.command(help=__doc__)
@click.option("--count", default=100, show_default=True, help="Generated synopses.")
def main(count: int) -> None:
    texts = [each.text for each in islice(endless_synopses(), count)]
    with pathcoder.load(workers=1) as client:
        responses = list(client.label_many(texts, explain=True))
        labelling = seconds(lambda: drain(client.label_many(texts)))
        cost = seconds(lambda: drain(client.label_many(texts, explain=True))) / labelling
    labeler, same = SynopsisLabeler(AspirateModel(Bundle())), list[bool]()
    for text, response in zip(texts, responses, strict=True):
        words, falls = labeler.knockout(text)
        for label in (each for each in response.labels if each.name in falls):
            given = [(each.word.start, each.word.end) for each in label.influences[:1]]
            same.append(given == [words[int(np.argmax(falls[label.name]))]])
    agreement = float(np.mean(same))
    conclude({
        f"explaining: {cost:.1f} times a label (under 6)": cost < 6,
        f"the same top word: {agreement:.3f} of {len(same)} labels (at least 0.9)": agreement >= 0.9,
    })  # fmt: skip


if __name__ == "__main__":
    main()
