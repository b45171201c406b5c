"""Turns checkpoints into a checked ONNX bundle."""

import pathcoder  # noqa: F401  Turns telemetry off before any library here starts.
