"""The term screen: a witness, independent of the models, to whether a text may hold a cancer."""

from pathcoder.screening.rules import Kind, Meaning
from pathcoder.screening.screen import Hit, Screen

__all__ = ["Hit", "Kind", "Meaning", "Screen"]
