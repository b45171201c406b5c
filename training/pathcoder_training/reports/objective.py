"""What the extractor and the coder are trained to minimise. They learn together, so the context serves the coder."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from pathcoder.reports.mentions import LINK_BIAS
from pathcoder.reports.questions import CORE_QUESTIONS, MAX_QUESTION_TOKENS
from pathcoder_training.encoder import in_rows
from pathcoder_training.findings.targets import finding_losses
from pathcoder_training.loop import Batch
from pathcoder_training.reports.batches import UNKNOWN
from pathcoder_training.reports.network import MASKED, ReportNetwork

_SMOOTHING = 0.02
_SOFTENING = 2.0


class _Outputs(NamedTuple):
    layers: list[Tensor]
    mentions: Tensor
    main: Tensor
    links: Tensor
    verdicts: Tensor
    answers: Tensor
    sides: Tensor
    contexts: Tensor
    taught: Tensor
    procedures: Tensor
    # Empty for a network without a finding reader.
    rows: Tensor
    topics: Tensor


def losses(
    network: ReportNetwork, batch: Batch, original: ReportNetwork | None = None, teacher: ReportNetwork | None = None
) -> dict[str, Tensor]:
    """Given the `original` network, reports that have no codes teach that it should go on reading them as it did.

    Given a `teacher`, every report teaches its outputs and its vectors too, which say far more than labels do.
    """
    out = _extract(network, batch)
    contexts, answer_logits = out.contexts, out.answers[batch["asked"][:, 0], batch["asked"][:, 1]].float()
    phrases = _mean(
        network.coder.unpadded(batch["description_ids"], batch["description_mask"]), batch["description_mask"]
    )
    count = len(contexts)
    views = [(phrases[:count], contexts), (torch.zeros_like(contexts), contexts), (phrases, torch.zeros_like(phrases))]
    sites, histologies = network.classifier(torch.cat([torch.cat(view, dim=1) for view in views]))

    def code_loss(logits: Tensor, acceptable: Tensor) -> Tensor:
        return _any_of(logits.float(), torch.cat([acceptable[:count], acceptable[:count], acceptable]), _SMOOTHING)

    # Other phrases for a site are not wrong answers, but the best one should come first.
    best_evidence = (batch["answers"] > 0) | (batch["asked"][:, 1:] >= len(CORE_QUESTIONS))
    padding = batch["mask"][batch["tumors"][batch["asked"][:, 0], 0]] == 0
    parts = {
        "site": 2 * code_loss(sites, batch["sites"]),
        "histology": 2 * code_loss(histologies, batch["histologies"]),
        "verdict": 1.5 * _class_loss(out.verdicts, batch["verdicts"]),
        "side": 0.5 * _class_loss(out.sides.float(), batch["tumors"][:, 1]),
        "mention": 0.2 * _tag_loss(out.mentions, batch["mentions"]),
        "main": 0.25 * _any_of(out.main, batch["main"] | ~batch["main"].any(dim=1, keepdim=True)),
        "link": 1.0 * _link_loss(out.links, batch["owners"]),
        "answer": 0.35 * _tag_loss(answer_logits, batch["answers"]),
        "evidence": 1.0 * _any_of(answer_logits.masked_fill(padding, MASKED), best_evidence),
        "taught": 0.3 * functional.binary_cross_entropy_with_logits(out.taught.float(), batch["taught"]),
        "procedure": 0.5 * _class_loss(out.procedures, batch["procedures"]),
    }
    if network.reader:
        parts |= finding_losses(out.rows, _readable(batch)[batch["tumors"][:, 0]], batch)
        parts["topic"] = 0.3 * _class_loss(functional.pad(out.topics.float(), (0, 1)), batch["topics"])
    model = teacher or original
    imitated = (batch["verdicts"] == UNKNOWN) | (teacher is not None)
    if model and imitated.any():
        with torch.no_grad():
            wanted = _extract(model, batch)
        parts["drift"] = _drift(out, wanted, batch, imitated)
        if teacher:
            parts["vectors"] = _vector_imitation(out.layers, wanted.layers)
            parts["codes"] = _code_imitation(
                (sites[count : 2 * count], histologies[count : 2 * count]), teacher, wanted
            )
    return parts


@torch.no_grad()
def context_hits(network: ReportNetwork, batch: Batch) -> tuple[Tensor, Tensor]:
    """For each tumour, whether its site and its histology come out right from the context alone, with no hint."""
    contexts = _extract(network, batch | {"anchors": batch["mask"][batch["tumors"][:, 0]] > 0}).contexts
    sites, histologies = _context_logits(network, contexts)
    site_hits = batch["sites"].gather(1, sites.argmax(dim=1, keepdim=True))
    return site_hits, batch["histologies"].gather(1, histologies.argmax(dim=1, keepdim=True))


def _extract(network: ReportNetwork, batch: Batch) -> _Outputs:
    # The questions are the last rows.
    count = len(batch["verdicts"])
    layers = network.encoder.by_layer(batch["ids"], batch["mask"], batch["line_starts"])
    mask, question_mask = batch["mask"][:count], batch["mask"][count:, :MAX_QUESTION_TOKENS]
    read, asked = layers[-1].tensor_split([int(mask.sum())])
    hidden, questions = in_rows(read, mask), _mean(in_rows(asked, question_mask), question_mask)
    mentions, main, links, verdicts, procedures = (each.float() for each in network.tagger(hidden))
    main = main.masked_fill(mask == 0, MASKED)
    procedures = functional.pad(procedures.masked_fill(mask[..., None] == 0, MASKED).logsumexp(dim=1), (1, 0))
    reports = batch["tumors"][:, 0]
    anchors = main.detach()[reports].masked_fill(~batch["anchors"], 2 * MASKED).softmax(dim=1)
    others = (reports[:, None] == reports).float().fill_diagonal_(0)
    rivals = others @ anchors / others.sum(dim=1, keepdim=True).clamp(min=1)
    view = {"hidden": hidden[reports], "anchors": anchors[:, None], "rivals": rivals[:, None], "questions": questions}
    answers, sides, contexts, taught = network.answerer(mask=batch["mask"][reports], **view)
    rows, topics = network.reader(**view) if network.reader else (answers[:, :, :0], taught[:0])
    return _Outputs(
        layers,
        mentions,
        main,
        links,
        verdicts,
        answers[:, 0],
        sides[:, 0],
        contexts[:, 0],
        taught,
        procedures,
        rows[:, 0],
        topics,
    )


def _drift(now: _Outputs, before: _Outputs, batch: Batch, reports: Tensor) -> Tensor:
    tumors, mask = reports[batch["tumors"][:, 0]], batch["mask"][: len(reports)][reports]

    def tags(logits: Tensor, wanted: Tensor, where: Tensor) -> Tensor:
        errors = functional.binary_cross_entropy_with_logits(logits.float(), wanted.float().sigmoid(), reduction="none")
        return (errors * where).sum(dim=-1).mean()

    drift = 0.25 * tags(now.mentions[reports], before.mentions[reports], mask)
    drift += functional.cross_entropy(now.verdicts[reports], before.verdicts[reports].softmax(dim=1))
    if not tumors.any():
        return drift
    built_in = (tumors, slice(len(CORE_QUESTIONS)))
    return (
        drift
        + tags(now.answers[built_in], before.answers[built_in], batch["mask"][batch["tumors"][tumors, 0], None])
        + 5 * functional.mse_loss(now.contexts[tumors].float(), before.contexts[tumors].float())
        + (
            tags(now.rows[tumors], before.rows[tumors], batch["mask"][batch["tumors"][tumors, 0], None])
            if now.rows.shape[1]
            else 0
        )
    )


def _vector_imitation(given: list[Tensor], taught: list[Tensor]) -> Tensor:
    """The last layer's counts double."""
    errors = [
        functional.mse_loss(own.float(), other.float()) / other.var() for own, other in zip(given, taught, strict=True)
    ]
    return 1.5 * (torch.stack(errors).sum() + errors[-1])


def _code_imitation(given: tuple[Tensor, Tensor], teacher: ReportNetwork, wanted: _Outputs) -> Tensor:
    """Softened, so that the order of the unlikely codes counts too. That order decides the close calls."""
    with torch.no_grad():
        taught = _context_logits(teacher, wanted.contexts)
    ours, theirs = (
        torch.cat([(axis.float() / _SOFTENING).log_softmax(dim=1) for axis in each], dim=1) for each in (given, taught)
    )
    return 3 * _SOFTENING**2 * functional.kl_div(ours, theirs, reduction="sum", log_target=True) / max(len(ours), 1)


def _context_logits(network: ReportNetwork, contexts: Tensor) -> tuple[Tensor, Tensor]:
    return network.classifier.forward(torch.cat([torch.zeros_like(contexts), contexts], dim=1))


def _readable(batch: Batch) -> Tensor:
    """The tokens that are the report's own, and no opener, separator or padding."""
    ids, mask = batch["ids"], batch["mask"]
    separators = ids.gather(1, mask.sum(dim=1, keepdim=True) - 1)
    return (mask > 0) & (ids != ids[:, :1]) & (ids != separators)


def _mean(hidden: Tensor, mask: Tensor) -> Tensor:
    return (hidden * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)


def _any_of(logits: Tensor, acceptable: Tensor, smoothing: float = 0.0) -> Tensor:
    """Cross-entropy where any of several classes is right."""
    log_chances = logits.log_softmax(dim=1)
    right = log_chances.masked_fill(~acceptable, MASKED).logsumexp(dim=1)
    return -(right + smoothing * log_chances.mean(dim=1) if smoothing else right).sum() / max(len(logits), 1)


def _class_loss(logits: Tensor, classes: Tensor) -> Tensor:
    total = functional.cross_entropy(logits, classes, ignore_index=UNKNOWN, reduction="sum", label_smoothing=0.005)
    return total / (classes != UNKNOWN).sum().clamp(min=1)


def _tag_loss(logits: Tensor, tags: Tensor) -> Tensor:
    """Summed over a row's tokens, since nearly all are easy."""
    errors = functional.binary_cross_entropy_with_logits(logits, (tags > 0).float(), reduction="none")
    return (errors * (tags >= 0)).sum() / max(len(tags), 1)


def _link_loss(links: Tensor, owners: Tensor) -> Tensor:
    with torch.autocast(links.device.type, enabled=False):
        lengths = links.square().sum(dim=2)
        logits = LINK_BIAS - (lengths[:, :, None] + lengths[:, None] - 2 * links @ links.transpose(1, 2))
    known = (owners[:, :, None] >= 0) & (owners[:, None] >= 0)
    same = owners[:, :, None] == owners[:, None]
    errors = functional.binary_cross_entropy_with_logits(logits, same.float(), reduction="none")
    together, apart = ((errors * pairs).sum() / pairs.sum().clamp(min=1) for pairs in (known & same, known & ~same))
    return together + 0.5 * apart
