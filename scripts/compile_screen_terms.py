"""Compiles the term screen's vocabulary from NCIt's tumour names and SEER's case-finding keywords.

    python scripts/compile_screen_terms.py DATA

DATA holds terminology/morphology_ncit.tsv and registry/screening_keywords.txt. Only what the screen's own rules do
not already find is kept, cut down to the words that tell it apart.
"""

import csv
import json
import re
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from pathcoder.screening.phrases import expand, read_data
from pathcoder.screening.spelling import plain, spell

OUTPUT = Path(__file__).parents[1] / "services/pathcoder/screening/data/compiled.toml"
Name = tuple[str, ...]

# SEER also lists operations, treatments, stains, genes, anatomy and billing codes. None of these names a tumour.
NO_TUMOR = re.compile(
    r"""(?xi)
    ectom | excision | resection | dissection | enucleation | hybridi | receptor | transplant | chemo(?!d) | radi[ao]
    | test[ie] | multigene | polymerase | port.?a | ^[cdnrz]\d | ^grade | ^i+\b | lineage$ | ^lineage | gene\b |
    her.?2 | hercept | neoplas$ | malignan$ | erb | neu$ | k.?ras | ki.?67 | pdgfr | jak | myc$ | brca | bcr | pd.?l1
    | ^ca\b | chrom[ao]granin | ebv.positive | ^(cervical|prostatic)\sintra | ^cin | ^hpv | lymphocytes | ^history |
    ^hx | ^no\sresidual | intraepithelial$
    | ^(adenomatous\spolyp | afp | alk1? | b\W+r | b\sand\sr | bcg | biallelic | bmt | braf | brain | calr |
    cauda\sequina | cd\d+a? | cea | cebpa | cesium | cish | clark's | cobalt | cranial\snerve | crm | ctc | dendritic
    | des | dicer1 | eb-v | egfr | fgfr1 | fish | flt3 | granulosa\scell | hcg | hnpcc | horner's\ssyndrome | i131 |
    ihc | immunomagnetic | islet\scell | kit\s.* | langerhans | left-shift | lupron | lymph\snodes | m\.m\. | malt |
    msi | microsatellite.* | myoid | myosis | myxoid | nervous | nk.cell | nonencapsulated | npm1 | ntrk |
    olfactory(\snerve)? | optic | p16 | p32 | paneth\scell | ph\+ | pin | pineal | pituitary | pn | posterior\sfossa |
    psa | regression | rt-pcr | salt | schiller | sentinel | settle | castle | stm | supratentorial | tamoxifen | td |
    therapy\srelated | thiotepa | thrombocytosis | trophoblastic | vitelline | whipple | hutchinson | smarca4 | runx1
    | ror1 | pcm1 | mll | scfr | superior\svena.* | mature.*teratoma | intestinal\stype\sadenoma |
    juvenile\sxanthogranuloma)$
    """
)
# Words that may begin a tumour's name, but that a negation is more often about.
NO_MODIFIERS = re.compile(
    r"no|not|and|or|all|without|excluding|negative|positive|previous|benign|therapy|disease"
    r"|tumor|neoplasm|cancer|carcinoid|nevus|.*(oma|emia|osis|itis)|aml|apml|cll|cml|sll|mds|gbm"
)
# NCIt codes these as benign, but a report that has no more than these words has left it open.
VAGUE = re.compile(
    r"^(?!benign).*neoplasm|grade ii|^(myoepithelial|leiomyomatous|fibromyxoid) tumor|endothelioma|mesenchymoma"
)


def name_of(term: str) -> Name:
    return tuple(plain(word) for word in re.findall(r"[^\W_]+", term))


def parts_of(name: Name) -> set[Name]:
    return {name[start:stop] for start in range(len(name)) for stop in range(start + 1, len(name) + 1)}


def own_phrases(*kinds: str) -> set[Name]:
    phrases = (phrase for term in read_data("terms")["term"] if term["kind"] in kinds for phrase in term["phrases"])
    return {tuple(word.lower() for word in name) for phrase in phrases for name in expand(phrase)}


def is_found(name: Name, found: set[Name]) -> bool:
    return bool(parts_of(name) & found) or any(spell(word, ()) in ("<cancer>", "<metastasis>") for word in name)


def shortest(names: Iterable[Name], found: set[Name]) -> set[Name]:
    """The names that hold neither another of them nor anything in `found`."""
    kept: set[Name] = set()
    found = set(found)
    for name in sorted(names, key=lambda name: (len(name), name)):
        if not is_found(name, found):
            kept.add(name)
            found.add(name)
    return kept


def listed(key: str, phrases: Iterable[str]) -> str:
    items = " ".join(json.dumps(each).replace(" ", "\0") + "," for each in sorted(phrases))
    lines = textwrap.fill(items, 120, initial_indent="  ", subsequent_indent="  ").replace("\0", " ")
    return f"{key} = [\n{lines}\n]\n"


def main(data: Path) -> None:
    behaviors: dict[Name, set[str]] = defaultdict(set)
    with (data / "terminology/morphology_ncit.tsv").open(encoding="utf-8") as rows:
        for row in csv.DictReader(rows, delimiter="\t", quoting=csv.QUOTE_NONE):
            # A short abbreviation is too often something else.
            if len(row["term"]) > 5 and not row["term"].isupper():
                behaviors[name_of(row["term"])].add(row["code"][-1])
    lines = (data / "registry/screening_keywords.txt").read_text(encoding="utf-8").splitlines()
    keywords = [line.removesuffix("|Positive").strip("( )") for line in lines if line.endswith("|Positive")]
    keywords = [each for each in keywords if not NO_TUMOR.search(each)]
    abbreviations = {each for each in keywords if each.isupper() and each.isalnum()}

    spared = own_phrases("benign", "harmless")
    own = own_phrases("cancer", "stage")
    weak = own_phrases("open", "feature", "known", "care")
    malignant = {name for name, codes in behaviors.items() if not codes.isdisjoint("2369")}
    collected = malignant | {name_of(each) for each in keywords if each not in abbreviations}
    cancers = shortest(collected - spared - weak, own)
    harmless = {name for name, codes in behaviors.items() if codes == {"0"}} - collected
    heads = {(word,) for name in behaviors for word in name if word.endswith("oma")}
    benign = {name for name in harmless | heads if not is_found(name, own | cancers) and name not in weak}
    # A longer name is needed only to hide a word such as "tumor" or "atypical" in it.
    benign = {
        name
        for name in benign
        if (name in heads and any(name[0] in each for each in harmless)) or parts_of(name) & weak
    }
    benign |= {name for name in harmless if len(name) == 1 and name[0].endswith("blastoma")}
    benign = {name for name in benign if not VAGUE.search(" ".join(name))}
    found = own | cancers
    leading = {word for name in collected for word in _leading(name, found)}
    modifiers = {word for word in leading if word.isalpha() and not NO_MODIFIERS.fullmatch(word)}

    taken = own | spared | weak
    capitals = [each for each in abbreviations if (each.lower(),) not in taken]
    OUTPUT.write_text(
        "# Written by scripts/compile_screen_terms.py from the NCI Thesaurus and SEER's keywords; see NOTICE.\n\n"
        + listed("modifiers", (word for word in modifiers if len(word) > 1 or word in "bt"))
        + '\n[[term]]\nname = "listed_benign_tumor"\nkind = "benign"\n'
        + listed("phrases", map(" ".join, benign - taken))
        + '\n[[term]]\nname = "listed_cancer"\nkind = "cancer"\n'
        + listed("phrases", [*map(" ".join, cancers), *capitals]),
        encoding="utf-8",
    )


def _leading(name: Name, heads: set[Name]) -> Name:
    """The words before the one that says what the tumour is."""
    places = [place for place, word in enumerate(name) if word in ("tumor", "neoplasm") or is_found((word,), heads)]
    leading = name[: places[-1]] if places else ()
    return () if {"with", "of", "in"} & set(leading) else leading


if __name__ == "__main__":
    main(Path(sys.argv[1]))
