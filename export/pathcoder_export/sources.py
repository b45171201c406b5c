"""Writes a bundle's parts from a checkpoint's folder, or from another bundle."""

from pathlib import Path

from pathcoder.bundle import MANIFEST, Bundle, Precision
from pathcoder.errors import InputError
from pathcoder.reports.calibration import Calibration
from pathcoder_export.marrow import export_marrow, restore_marrow
from pathcoder_export.reports import export_reports, restore_reports
from pathcoder_training.marrow import network as marrow_network
from pathcoder_training.reports import network as report_network


def export_source(source: Path, folder: Path, precision: Precision) -> dict[str, dict[str, float]]:
    if (source / report_network.CONFIG).exists():
        return {"reports": export_reports(report_network.Checkpoint.load(source), folder, precision)}
    if (source / marrow_network.CONFIG).exists():
        return {"marrow": export_marrow(marrow_network.Checkpoint.load(source), folder, precision)}
    if not (source / MANIFEST).exists():
        raise InputError(f"{source} is neither a finished checkpoint nor a bundle")
    bundle, differences = Bundle(source), {}
    if bundle.has("reports"):
        calibration = Calibration.load(bundle)
        differences["reports"] = export_reports(restore_reports(bundle), folder, precision, calibration)
    if bundle.has("marrow"):
        differences["marrow"] = export_marrow(restore_marrow(bundle), folder, precision)
    return differences
