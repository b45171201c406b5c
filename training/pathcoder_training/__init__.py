"""Data, training and evaluation."""

import pathcoder  # noqa: F401  Turns telemetry off before any library here starts.
