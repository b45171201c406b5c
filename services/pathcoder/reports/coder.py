"""The coder: a tumour's phrases and context to its site and histology, decoded together."""

import io
from dataclasses import dataclass

import numpy as np
from tokenizers import Tokenizer

from pathcoder.bundle import Bundle
from pathcoder.errors import InputError
from pathcoder.graph import Array, Device, Graph, encode, softmax
from pathcoder.timing import stage
from pathcoder.v1 import coder_pb2 as pb
from pathcoder.v1.common_pb2 import Candidate

MAX_DESCRIPTION_TOKENS = 80
CANDIDATE_COUNT = 5
# How SEER rates a pair of site and histology, as stored in pairs.npz.
VALID, UNRATED, IMPOSSIBLE = range(3)
# The classifier gives an opinion from each of these views of a tumour.
VIEWS = ("phrases and context", "context", "phrases")
_SHORTLIST = 24


@dataclass(frozen=True)
class Calibration:
    """Fitted on labelled reports by `pathcoder train calibrate`."""

    # The weight of each view's logits, which is also its inverse temperature.
    site_weights: tuple[float, ...] = (0.5, 0.3, 0.1)
    histology_weights: tuple[float, ...] = (0.5, 0.3, 0.1)
    # What is added to the logit of a valid, an unrated and an impossible pair.
    pair_logits: tuple[float, ...] = (0.0, -1.0, -4.0)
    # Above 1, nothing passes without review.
    review_threshold: float = 2.0


def description_text(site: str, histology: str) -> str:
    return f"site: {site}. histology: {histology}."


class CoderModel:
    def __init__(self, bundle: Bundle, device: Device = "cpu") -> None:
        self._version = bundle.version
        self._tokenizer = Tokenizer.from_buffer(bundle.read("reports/tokenizer.json"))
        self._tokenizer.enable_truncation(MAX_DESCRIPTION_TOKENS)
        self._encoder = Graph.load(bundle, "reports/coder", device)
        self._classifier = Graph.load(bundle, "reports/classifier", device)
        self.provider = self._encoder.provider
        labels = bundle.read_json("reports/labels.json")
        self.sites, self.histologies = labels["sites"], labels["histologies"]
        self.pair_ratings: Array = np.load(io.BytesIO(bundle.read("reports/pairs.npz")))["ratings"]
        self.calibration = Calibration(**bundle.read_json("reports/calibration.json"))
        # A registry codes the primary, so never behaviour /6 (metastatic) or /9 (unsure whether primary).
        self._barred = np.array([-1e4 * (label["code"][-1] in "69") for label in self.histologies])

    def classify(self, request: pb.ClassifyRequest) -> pb.ClassifyResponse:
        return pb.ClassifyResponse(
            model_version=self._version, classifications=map(self._classify, request.descriptions)
        )

    def view_logits(self, description: pb.Description) -> tuple[Array, Array]:
        """The logits of the sites and of the histologies, with a row for each of VIEWS."""
        with stage("tokenize"):
            ids = self._tokenizer.encode(description_text(description.site, description.histology)).ids
        with stage("inference"):
            phrases = encode(self._encoder, ids).mean(axis=0)
            nothing = np.zeros_like(phrases)
            if len(description.context) not in (0, phrases.nbytes):
                raise InputError("the context is not from the extractor of this model version")
            if description.context:
                context = np.frombuffer(description.context, dtype="<f4")
                views = [(phrases, context), (nothing, context), (phrases, nothing)]
            else:
                views = [(phrases, nothing)] * len(VIEWS)
            sites, histologies = self._classifier(views=np.array([np.concatenate(view) for view in views]))
        return sites, histologies

    def _classify(self, description: pb.Description) -> pb.Classification:
        site_views, histology_views = self.view_logits(description)
        site_logits = self.calibration.site_weights @ site_views
        histology_logits = self.calibration.histology_weights @ histology_views + self._barred
        sites, histologies = (np.argsort(-each, kind="stable")[:_SHORTLIST] for each in (site_logits, histology_logits))
        ratings = self.pair_ratings[np.ix_(sites, histologies)]
        logits = (
            site_logits[sites, None] + histology_logits[histologies] + np.take(self.calibration.pair_logits, ratings)
        )
        # The codes beyond the shortlist keep their share, so that a flat guess does not look sure.
        listed = softmax(site_logits)[sites].sum() * softmax(histology_logits)[histologies].sum()
        joint = listed * softmax(logits.ravel()).reshape(logits.shape)
        site_chances, histology_chances = joint.sum(axis=1), joint.sum(axis=0)
        site, histology = site_chances.argmax(), histology_chances.argmax()
        return pb.Classification(
            sites=_candidates(self.sites, sites, site_chances),
            histologies=_candidates(self.histologies, histologies, histology_chances),
            confidence=joint[site, histology],
            review_threshold=self.calibration.review_threshold,
            impossible=bool(ratings[site, histology] == IMPOSSIBLE),
            paired_site=self.sites[sites[site]]["paired"],
        )


def _candidates(labels: list[dict[str, str]], places: Array, chances: Array) -> list[Candidate]:
    best = np.argsort(-chances, kind="stable")[:CANDIDATE_COUNT]
    return [
        Candidate(code=labels[place]["code"], name=labels[place]["name"], probability=round(chance, 4))
        for place, chance in zip(places[best].tolist(), chances[best].tolist(), strict=True)
    ]
