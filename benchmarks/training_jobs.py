"""An epoch of fine-tuning the built-in models, with the batches and steps that `pathcoder train` takes."""

from functools import partial

from benchmarks.jobs import Bench, Job, Jobs
from benchmarks.timing import Work
from pathcoder import Record
from pathcoder.bundle import Bundle
from pathcoder.store.answer import Answer, TumorAnswer


def training(bench: Bench) -> Jobs:
    """The models' own answers stand in for labels, which do not change what a step costs."""
    # Only now, since torch in this process would slow the other jobs.
    from pathcoder_export.marrow import restore_marrow
    from pathcoder_export.reports import restore_reports
    from pathcoder_training.marrow.batches import Mixture
    from pathcoder_training.marrow.case import Case
    from pathcoder_training.marrow.recipes import Tuning
    from pathcoder_training.marrow.train import train
    from pathcoder_training.reports.config import Config
    from pathcoder_training.reports.labelled import LabelledReport
    from pathcoder_training.reports.supervision import Supervisor
    from pathcoder_training.reports.training import Trainer

    def reports(records: list[Record]) -> Work:
        checkpoint, examples = restore_reports(Bundle()), []
        supervisor = Supervisor(checkpoint.labels, None)
        for record, said in zip(records, bench.local.code_many(records), strict=True):
            tumor = next(iter(Answer.suggested(said).tumors), TumorAnswer())
            examples.append(supervisor.locate(LabelledReport(record.id, record.text, tumor.site, tumor.histology)))
        config = Config.for_tuning(60, 0, 4e-5).within_epochs(1, len(examples))
        return Trainer(checkpoint, None, examples, config, bench.new_folder()).train_reading

    def synopses(records: list[Record]) -> Work:
        labels = (frozenset(Answer.suggested(said).labels) for said in bench.local.label_many(records))
        cases, tuning = list(map(Case, (each.text for each in records), labels)), Tuning(epochs=1)
        mixture = Mixture(cases, tuning.generated_share)
        return partial(train, restore_marrow(Bundle()), mixture, [], tuning.schedule(len(cases)))

    yield Job("training: an epoch of reports", "report", reports, 0.2, once=True)
    yield Job("training: an epoch of synopses", "synopsis", synopses, 0.5, once=True)
