"""Whether a SEER registry collects a tumour, by its codes."""

from pathcoder.reports.primaries import Coded, is_central_nervous_system

# Neoplasms NOS, and epithelial, squamous and basal cell carcinomas.
_COMMON_SKIN_CANCERS = (range(8000, 8006), range(8010, 8047), range(8050, 8087), range(8090, 8111))
# Glandular intraepithelial neoplasia is not collected in the prostate, nor adenomatous dysplasia in the large bowel.
_DYSPLASIA = {"C61": {8148}, "C18": {8148}, "C19": {8148}, "C20": {8148}}


def reportable(tumor: Coded) -> bool:
    organ = tumor.site[:3]
    if tumor.behavior < 2:
        return is_central_nervous_system(tumor.site)
    if organ == "C44":
        return not any(tumor.morphology in each for each in _COMMON_SKIN_CANCERS)
    if tumor.behavior == 2:
        return organ != "C53" and tumor.morphology not in _DYSPLASIA.get(organ, ())
    return True
