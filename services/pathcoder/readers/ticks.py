"""Leaves the unticked options out of a printed checklist."""

import re

TICKED, UNTICKED = "☒", "☐"
_BOX = re.compile(r"([☐□]|\[ ?\]|\( \)|(?<!\S)_{2,4}(?!\S))|([☒☑■]|\[[xX✓✔]\]|\([xX✓✔]\)|(?<!\S)_{1,2}[xX✓✔]_{1,2})")


def is_box(text: str) -> bool:
    return bool(_BOX.fullmatch(text))


def without_unticked(text: str) -> str | None:
    """None if the text is no checklist. A box can also be a bullet or a blank, so nothing goes unless one is ticked."""
    boxes = _BOX.findall(text)
    empty = sum(bool(unticked) for unticked, _ in boxes)
    if 0 < empty < len(boxes):
        return "\n".join(kept for line in text.splitlines() if (kept := _ticked_in(line)).strip())
    return text if empty > 2 and UNTICKED in text else None


def _ticked_in(line: str) -> str:
    pieces = _BOX.split(line)
    words, ticks = pieces[::3], pieces[2::3]
    if not ticks:
        return line
    if words[0].strip() and not words[-1].strip():
        # The boxes follow their options.
        return " ".join(option.strip() for option, tick in zip(words, ticks, strict=False) if tick)
    return " ".join(
        [words[0], *(option.strip() for option, tick in zip(words[1:], ticks, strict=True) if tick)]
    ).strip()
