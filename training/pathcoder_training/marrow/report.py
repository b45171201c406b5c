"""The evaluation report: one HTML file, with no script and nothing to fetch."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2

from pathcoder.marrow.flow import Aspirate
from pathcoder.v1.gateway_pb2 import LabelSynopsisResponse
from pathcoder_training.marrow.case import Case
from pathcoder_training.marrow.figures import CHORD_RADIUS, chord_diagram, knockout_words, tsne_map
from pathcoder_training.marrow.scores import Scores, names_in

# More points than this hide each other, and make t-SNE slow.
_MOST_MAPPED = 3000


def render_report(
    model: Aspirate,
    cases: Sequence[Case],
    responses: Sequence[LabelSynopsisResponse],
    summary: Mapping[str, float],
    knockout_cases: int,
) -> str:
    """`responses` are the model's to `cases`, with embeddings."""
    by_label = Scores(cases, responses).by_label
    labels = sorted(by_label.keys() | {name for response in responses for name in names_in(response)})
    stride = -(-len(cases) // _MOST_MAPPED)
    points = [
        {
            "x": x,
            "y": y,
            "case": case,
            "given": names_in(response),
            "rarest": min(sorted(case.labels), key=lambda name: by_label[name].wanted, default=None),
        }
        for (x, y), case, response in zip(
            tsne_map([response.embedding for response in responses[::stride]]),
            cases[::stride],
            responses[::stride],
            strict=False,
        )
    ]
    arcs, ribbons = chord_diagram([names_in(response) for response in responses])
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    template = environment.from_string(Path(__file__).with_name("report.html").read_text(encoding="utf-8"))
    return template.render(
        version=responses[0].model_version,
        case_count=len(cases),
        summary=summary,
        by_label=by_label,
        number={label: index for index, label in enumerate(labels)},
        points=points,
        arcs=arcs,
        ribbons=ribbons,
        radius=CHORD_RADIUS,
        words=knockout_words(model, cases, knockout_cases),
    )
