"""What a site alone settles: whether it has two sides, and whether its benign tumours count."""

from pathcoder.registry.codes import Codes
from pathcoder.registry.tumor import Tumor, histology_code, site_code

CENTRAL_NERVOUS_SYSTEM = Codes("C70-C72 C75.1-C75.3")
_PAIRED = Codes(
    "C07.9 C08.0 C08.1 C09 C30.0 C30.1 C31.0 C31.2 C34 C38.4 C40.0-C40.3 C41.3 C41.4 C44.1-C44.3 C44.5-C44.7 C47.1 "
    "C47.2 C49.1 C49.2 C50 C56.9 C57.0 C62 C63.0 C63.1 C64.9 C65.9 C66.9 C69 C70.0 C71.0-C71.4 C72.2-C72.5 C74 C75.4"
)
_LATERALITY_CODES = {"right": "1", "left": "2", "bilateral": "4", "midline": "5", None: "9"}
_NOT_PAIRED = "0"


def is_paired(site: str) -> bool:
    return _PAIRED.has_site(site_code(site))


def is_central_nervous_system(site: str) -> bool:
    return CENTRAL_NERVOUS_SYSTEM.has_site(site_code(site))


def is_tumor(site: str, histology: str) -> bool:
    """A benign neoplasm counts only in the central nervous system."""
    return not histology_code(histology).endswith("0") or is_central_nervous_system(site)


def laterality_code(tumor: Tumor) -> str:
    """NAACCR item 410."""
    return _LATERALITY_CODES[tumor.laterality] if is_paired(tumor.site) else _NOT_PAIRED
