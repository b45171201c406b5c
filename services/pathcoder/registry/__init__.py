"""What a cancer registry knows, as data: reportability, multiple primaries, paired sites and schemas."""

from pathcoder.registry.codes import Codes
from pathcoder.registry.collected import Reportability, read_reportable_codes, reportability, reportable
from pathcoder.registry.grades import grade_code
from pathcoder.registry.one_report import same_primary_in_one_report
from pathcoder.registry.primaries import Comparison, compare
from pathcoder.registry.schemas import Item, Schema, schema_for, schema_id, schemas_for
from pathcoder.registry.sites import is_central_nervous_system, is_paired, is_tumor, laterality_code
from pathcoder.registry.tumor import UNKNOWN_PRIMARY, Tumor

__all__ = [
    "UNKNOWN_PRIMARY",
    "Codes",
    "Comparison",
    "Item",
    "Reportability",
    "Schema",
    "Tumor",
    "compare",
    "grade_code",
    "is_central_nervous_system",
    "is_paired",
    "is_tumor",
    "laterality_code",
    "read_reportable_codes",
    "reportability",
    "reportable",
    "same_primary_in_one_report",
    "schema_for",
    "schema_id",
    "schemas_for",
]
