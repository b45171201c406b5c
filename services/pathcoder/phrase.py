"""Stretches of a text."""

# The start and end of `text[start:end]`.
Span = tuple[int, int]
