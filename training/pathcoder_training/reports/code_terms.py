"""Every wording that is known for a code, from the terminology and the organ banks."""

import re
from functools import cache

from pathcoder_training.reports.organs import organ_of, organs
from pathcoder_training.reports.phrases import CONNECTORS, Terms
from pathcoder_training.terminology.tree import Tree, words


class CodeTerms:
    def __init__(self, tree: Tree | None) -> None:
        self._tree = tree
        self.of = cache(self._gather)

    def _gather(self, code: str, organ_group: str = "") -> Terms:
        """A histology takes the banks' names for it within `organ_group` alone."""
        entry = self._tree and (self._tree.sites.get(code) or self._tree.histologies.get(code))
        terms = [term.text for term in entry.terms] if entry else []
        for organ in organs():
            terms += [
                re.sub(r"\{side\}|\b(?:left|right|mass|lesion)\b", "", each) for each in organ.sites.get(code, ())
            ]
            if organ.default_site == code:
                terms += organ.nouns + organ.adjectives
            if any(site.startswith(organ_group) for site in organ.sites):
                terms += [name for each in organ.tumors if each.code == code for name in each.names]
        if code.startswith("C") and not code.endswith(".9") and (home := organ_of(code)):
            # A report that has named the organ goes on to say just "upper outer quadrant".
            bare = (set(words(term)) - set(words(" ".join(home.nouns))) - CONNECTORS for term in terms)
            terms += [" ".join(sorted(each)) for each in bare if not "".join(each).isdigit()]
        # A number alone is more often a specimen's or a count.
        return Terms(term for term in terms if code[0] != "C" or "clock" in term or not re.search(r"\d", term))
