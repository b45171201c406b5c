"""The coder: a tumour's phrases and context to its site and histology, decoded together."""

import io
from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer

from pathcoder.bundle import Bundle
from pathcoder.errors import InputError
from pathcoder.graph import Array, Graph, LoadEncoder, TokenSequence, encode, softmax
from pathcoder.reports.calibration import Calibration
from pathcoder.reports.decoding import IMPOSSIBLE, Decoder, best
from pathcoder.reports.primaries import GENERAL_MORPHOLOGIES
from pathcoder.timing import stage
from pathcoder.v1 import coder_pb2 as pb
from pathcoder.v1.common_pb2 import Candidate

MAX_DESCRIPTION_TOKENS = 80
CANDIDATE_COUNT = 5
# The classifier gives an opinion from each of these views of a tumour.
VIEWS = ("phrases and context", "context", "phrases")
# A code contradicts its phrases where those, read alone, give another the first chance and it less than the second.
_SURE_PHRASES, _RULED_OUT = 0.7, 0.05


def description_text(site: str, histology: str) -> str:
    return f"site: {site}. histology: {histology}."


class CoderModel:
    def __init__(self, bundle: Bundle, load_encoder: LoadEncoder = Graph.load) -> None:
        self._version = bundle.version
        self._tokenizer = Tokenizer.from_buffer(bundle.read("reports/tokenizer.json"))
        self._tokenizer.enable_truncation(MAX_DESCRIPTION_TOKENS)
        self._encoder = load_encoder(bundle, "reports/coder")
        self._classifier = Graph.load(bundle, "reports/classifier")
        self.provider = self._encoder.provider
        self._nothing = np.zeros_like(encode(self._encoder, self._tokenizer.encode("").ids)[0])
        labels = bundle.read_json("reports/labels.json")
        self.sites, self.histologies = labels["sites"], labels["histologies"]
        pairs = np.load(io.BytesIO(bundle.read("reports/pairs.npz")))
        self.decoder = Decoder(
            [each["code"] for each in self.sites], [each["code"] for each in self.histologies], **pairs
        )
        self.calibration = Calibration.load(bundle)

    def classify(self, request: pb.ClassifyRequest) -> pb.ClassifyResponse:
        classifications = [self.classification(*each) for each in self.view_logits(request.descriptions)]
        return pb.ClassifyResponse(model_version=self._version, classifications=classifications)

    def view_logits(self, descriptions: Sequence[pb.Description]) -> list[tuple[Array, Array]]:
        """For each, the logits of the sites and of the histologies, with a row for each of VIEWS."""
        if any(len(each.context) not in (0, self._nothing.nbytes) for each in descriptions):
            raise InputError("the context is not from the extractor of this model version")
        if not descriptions:
            return []
        with stage("tokenize"):
            texts = (description_text(each.site, each.histology) for each in descriptions)
            sequences = [TokenSequence(self._tokenizer.encode(text).ids) for text in texts]
        with stage("inference"):
            encoded = zip(self._encoder.encode(sequences), descriptions, strict=True)
            return [self._views(hidden.mean(axis=0), each.context) for hidden, each in encoded]

    def classification(self, site_views: Array, histology_views: Array) -> pb.Classification:
        decoded = self.decoder.decode(site_views, histology_views, self.calibration)
        site, histology = int(decoded.sites.argmax()), int(decoded.histologies.argmax())
        return pb.Classification(
            sites=_candidates(self.sites, decoded.sites),
            histologies=_candidates(self.histologies, decoded.histologies),
            confidence=decoded.chance([site], [histology]),
            review_threshold=self.calibration.review_threshold,
            impossible=bool(self.decoder.ratings[site, histology] == IMPOSSIBLE),
            contradicts_phrases=_contradicts(self.sites, site_views[-1], site)
            or _contradicts(self.histologies, histology_views[-1], histology),
        )

    def _views(self, phrases: Array, packed_context: bytes) -> tuple[Array, Array]:
        views = [(phrases, self._nothing)] * len(VIEWS)
        if packed_context:
            context = np.frombuffer(packed_context, dtype="<f4")
            views[:2] = (phrases, context), (self._nothing, context)
        sites, histologies = self._classifier(views=np.array(views).reshape(len(VIEWS), -1))
        return sites, histologies


def _contradicts(labels: list[dict[str, str]], phrase_logits: Array, chosen: int) -> bool:
    """The rest of the report may add a subsite or a subtype to the phrases, but not replace theirs."""
    chances = softmax(phrase_logits)
    if chances.max() < _SURE_PHRASES or chances[chosen] > _RULED_OUT:
        return False
    named, code = labels[chances.argmax()]["code"], labels[chosen]["code"]
    if named.startswith("C"):
        return not (named.endswith(".9") and named[:3] == code[:3])
    return not (int(named[:4]) in GENERAL_MORPHOLOGIES and named[-1] == code[-1])


def _candidates(labels: list[dict[str, str]], chances: Array) -> list[Candidate]:
    return [
        Candidate(code=labels[place]["code"], name=labels[place]["name"], probability=round(float(chances[place]), 4))
        for place in best(chances, CANDIDATE_COUNT).tolist()
    ]
