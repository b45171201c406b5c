"""Codes pathology reports to ICD-O-3 and labels bone-marrow aspirate synopses."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathcoder.api import Client, connect, load
    from pathcoder.errors import InputError, PathcoderError, UnavailableError
    from pathcoder.readers import Record, read
    from pathcoder.writers import paired, write

# These libraries report to their makers unless told otherwise before they start. Child processes inherit this.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

__version__ = "0.6.0"
__all__ = [
    "Client",
    "InputError",
    "PathcoderError",
    "Record",
    "UnavailableError",
    "connect",
    "load",
    "paired",
    "read",
    "write",
]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that a module of the package can be imported without all the others.
    if name in __all__:
        for module in ("errors", "readers", "api", "writers"):
            if found := getattr(import_module(f"pathcoder.{module}"), name, None):
                return found
    raise AttributeError(f"module 'pathcoder' has no attribute {name!r}")
