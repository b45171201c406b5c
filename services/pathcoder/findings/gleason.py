"""The Gleason score: the sum of the primary and secondary patterns."""

import re

PATTERNS = re.compile(r"(?<!\d)([1-5]) ?\+ ?\.? ?([1-5])(?!\d)(?:\)? ?= ?\.? ?(10|\d)(?!\d))?")
# Scans turn "7/10" into "7110".
_SUM = re.compile(r"(?<![\d/])(?<!group )(10|[6-9])(?:110)?(?![\d%]|\.\d)")


def gleason_score(phrase: str) -> str | None:
    """None where the patterns do not add up to the sum beside them."""
    scores = {int(stated) for stated in _SUM.findall(phrase)[:1]}
    if patterns := PATTERNS.search(phrase):
        scores.add(int(patterns[1]) + int(patterns[2]))
        scores.update([int(patterns[3])] if patterns[3] else [])
    return str(scores.pop()) if len(scores) == 1 else None
