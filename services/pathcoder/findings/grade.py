"""Tumour grade: G1 to G4, low or high. A range takes its higher end, as registries do."""

import re

# Scans turn the Roman I into l or 1.
_NUMERAL = r"(?:iv|lv|[il][il1]{0,2}|1[il]{1,2}|[1-4])(?![a-z\d+%]|[.,]\d)"
_RANGE = rf"(?P<first>{_NUMERAL})(?: ?(?:-|to|/(?= ?g)) ?(?:g ?|grade )?(?P<second>{_NUMERAL}))?"
_DEGREE = r"(?:well|moderate(?:ly)?|mod|poor(?:ly)?)"
NUMBERED = re.compile(
    rf"(?:grad(?:e|ing)(?: ?\([a-z' /-]{{2,24}}\))?(?: is| of)?[ .:=-]{{0,4}}|\bg ?|\bwho "
    rf"|worst differentiation[ .:]{{1,3}}){_RANGE}"
)
DIFFERENTIATION = re.compile(
    rf"\b(?:{_DEGREE}[ .-]{{0,3}}(?:to|and|/|-)[ .-]{{0,3}})?(?P<degree>{_DEGREE})[ .-]{{0,3}}(?:well )?diff[a-z]*"
    rf"|differentiation[^.:]{{0,24}}: ?(?P<stated>{_DEGREE})\b"
)
TWO_TIER = re.compile(
    r"\b(?:low[ -]to[ -])?(?P<tier>high|low)[ .-]{0,3}grade|grade ?: ?(?P<stated>high|low)\b(?![ -]grade)"
)
_BARE = re.compile(rf"\W*{_RANGE}\W*")


def numbered_grade(phrase: str) -> str | None:
    match = NUMBERED.search(phrase) or _BARE.fullmatch(phrase)
    if not match:
        return None
    numerals = [numeral for numeral in match.group("first", "second") if numeral]
    return f"G{max(4 if 'v' in each else int(each) if each.isdigit() else len(each) for each in numerals)}"


def differentiation_grade(phrase: str) -> str | None:
    match = DIFFERENTIATION.search(phrase)
    return {"w": "G1", "m": "G2", "p": "G3"}[(match["degree"] or match["stated"])[0]] if match else None


def urothelial_grade(phrase: str) -> str | None:
    """Urothelial tumours have two tiers, and the older scale's grade 3 lies wholly within the upper one."""
    older = numbered_grade(phrase) or differentiation_grade(phrase)
    return two_tier_grade(phrase) or ("high" if older in ("G3", "G4") else None)


def two_tier_grade(phrase: str) -> str | None:
    match = TWO_TIER.search(phrase)
    return match["tier"] or match["stated"] if match else None
