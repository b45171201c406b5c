"""A model bundle: a folder of ONNX graphs and their tables, with a manifest of checksums."""

import hashlib
import json
from pathlib import Path
from typing import Any, Literal

from pathcoder.errors import BundleError

FORMAT_VERSION = 4
MANIFEST = "manifest.json"
DEFAULT_FOLDER = Path(__file__).parent / "models"

Precision = Literal["int8", "fp16"]


class Bundle:
    """Reads a bundle's files, each checked against the manifest. Each part (`reports`, `marrow`) is a subfolder."""

    def __init__(self, folder: Path | str | None = None) -> None:
        self.folder = Path(folder or DEFAULT_FOLDER)
        try:
            manifest = json.loads((self.folder / MANIFEST).read_bytes())
            if not 1 <= manifest["format_version"] <= FORMAT_VERSION:
                raise BundleError(
                    f"{self.folder} has bundle format {manifest['format_version']}, "
                    f"and this release reads up to format {FORMAT_VERSION}; upgrade pathcoder"
                )
            self.precision: Precision = manifest["precision"]
            self.checksums: dict[str, str] = dict(manifest["sha256"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise BundleError(f"{self.folder} is no model bundle: its {MANIFEST} is missing or damaged") from error
        self.version = _sha256(json.dumps(self.checksums, sort_keys=True).encode())[:12]

    def has(self, part: str) -> bool:
        return any(name.startswith(f"{part}/") for name in self.checksums)

    def read(self, name: str) -> bytes:
        path = self.folder / name
        if name not in self.checksums:
            raise BundleError(f"the bundle {self.folder} has no {name}")
        try:
            content = path.read_bytes()
        except OSError as error:
            raise BundleError(f"{path} cannot be read: {error.strerror}") from error
        if _sha256(content) != self.checksums[name]:
            raise BundleError(f"{path} is damaged: its checksum is not the manifest's")
        return content

    def read_json(self, name: str) -> Any:
        return json.loads(self.read(name))


def seal(folder: Path, precision: Precision) -> Bundle:
    """Write the manifest of the parts now in `folder`. Model cards are left out, so that editing one is harmless."""
    files = sorted(path for path in folder.glob("*/*") if path.suffix != ".md")
    checksums = {path.relative_to(folder).as_posix(): _sha256(path.read_bytes()) for path in files}
    manifest = {"format_version": FORMAT_VERSION, "precision": precision, "sha256": checksums}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n")
    return Bundle(folder)


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
