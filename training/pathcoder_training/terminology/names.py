"""The one name shown for each ICD-O-3 code: NCIt's, unless names.tsv has our own.

NCIt's mapping means "related to", so its name can be absent, wrong, too narrow or shared by two codes.
names.tsv (model-written) covers those. The IARC and SEER tables hold WHO's wording and never give a name.
"""

from pathlib import Path

from pathcoder_training.terminology.tables import read_table


def code_names(folder: Path) -> dict[str, str]:
    """Maps each site and histology code to its name; `folder` holds the terminology tables."""
    ncit_names = {
        row["code"]: row["term"]
        for table in ("topography_ncit", "morphology_ncit")
        for row in read_table(folder, table)
        if row["preferred"] == "true"
    }
    own_names = {row["code"]: row["name"] for row in read_table(Path(__file__).parent, "names")}
    return ncit_names | own_names
