"""The coder: a tumour's phrases and context to its site and histology, decoded together."""

import io

import numpy as np
from tokenizers import Tokenizer

from pathcoder.bundle import Bundle
from pathcoder.errors import InputError
from pathcoder.graph import Array, Batching, Device, Graph, encode, softmax, unbatched
from pathcoder.reports.decoding import IMPOSSIBLE, Calibration, Decoder, best
from pathcoder.timing import stage
from pathcoder.v1 import coder_pb2 as pb
from pathcoder.v1.common_pb2 import Candidate

MAX_DESCRIPTION_TOKENS = 80
CANDIDATE_COUNT = 5
# The classifier gives an opinion from each of these views of a tumour.
VIEWS = ("phrases and context", "context", "phrases")
# Once the context gives a site and a histology this chance, the phrases do not change the codes, so they go unread.
_SURE_CONTEXT = 0.8


def description_text(site: str, histology: str) -> str:
    return f"site: {site}. histology: {histology}."


class CoderModel:
    def __init__(self, bundle: Bundle, device: Device = "cpu", batching: Batching = unbatched) -> None:
        self._version = bundle.version
        self._tokenizer = Tokenizer.from_buffer(bundle.read("reports/tokenizer.json"))
        self._tokenizer.enable_truncation(MAX_DESCRIPTION_TOKENS)
        self._encoder = batching(Graph.load(bundle, "reports/coder", device))
        self._classifier = Graph.load(bundle, "reports/classifier", device)
        self.provider = self._classifier.provider
        self._nothing = np.zeros_like(self._phrases(self._tokenizer.encode("").ids))
        labels = bundle.read_json("reports/labels.json")
        self.sites, self.histologies = labels["sites"], labels["histologies"]
        pairs = np.load(io.BytesIO(bundle.read("reports/pairs.npz")))
        self.decoder = Decoder(
            [each["code"] for each in self.sites], [each["code"] for each in self.histologies], **pairs
        )
        self.calibration = Calibration(**bundle.read_json("reports/calibration.json"))

    def classify(self, request: pb.ClassifyRequest) -> pb.ClassifyResponse:
        return pb.ClassifyResponse(
            model_version=self._version, classifications=map(self._classify, request.descriptions)
        )

    def view_logits(self, description: pb.Description) -> tuple[Array, Array]:
        """The logits of the sites and of the histologies, with a row for each of VIEWS. One view may stand for all."""
        nothing = self._nothing
        if len(description.context) not in (0, nothing.nbytes):
            raise InputError("the context is not from the extractor of this model version")
        with stage("tokenize"):
            ids = self._tokenizer.encode(description_text(description.site, description.histology)).ids
        with stage("inference"):
            if not description.context:
                return self._judge((self._phrases(ids), nothing))
            context = np.frombuffer(description.context, dtype="<f4")
            alone = self._judge((nothing, context))
            if min(softmax(axis[0]).max() for axis in alone) > _SURE_CONTEXT:
                return alone
            phrases = self._phrases(ids)
            return self._judge((phrases, context), (nothing, context), (phrases, nothing))

    def _phrases(self, ids: list[int]) -> Array:
        return np.asarray(encode(self._encoder, ids).mean(axis=0))

    def _judge(self, *views: tuple[Array, Array]) -> tuple[Array, Array]:
        sites, histologies = self._classifier(views=np.array(views).reshape(len(views), -1))
        copies = len(VIEWS) // len(views)
        return sites.repeat(copies, axis=0), histologies.repeat(copies, axis=0)

    def _classify(self, description: pb.Description) -> pb.Classification:
        decoded = self.decoder.decode(*self.view_logits(description), self.calibration)
        site, histology = int(decoded.sites.argmax()), int(decoded.histologies.argmax())
        return pb.Classification(
            sites=_candidates(self.sites, decoded.sites),
            histologies=_candidates(self.histologies, decoded.histologies),
            confidence=decoded.chance([site], [histology]),
            review_threshold=self.calibration.review_threshold,
            impossible=bool(self.decoder.ratings[site, histology] == IMPOSSIBLE),
            paired_site=self.sites[site]["paired"],
        )


def _candidates(labels: list[dict[str, str]], chances: Array) -> list[Candidate]:
    return [
        Candidate(code=labels[place]["code"], name=labels[place]["name"], probability=round(float(chances[place]), 4))
        for place in best(chances, CANDIDATE_COUNT).tolist()
    ]
