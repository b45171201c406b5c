"""Writes a bundle so that a failure on the way leaves no half of one."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pathcoder.bundle import MANIFEST, Bundle, Precision, seal
from pathcoder.errors import InputError


@contextmanager
def staged_bundle(output: Path, precision: Precision, source: Bundle | None = None) -> Iterator[Path]:
    """A folder with a copy of `source`'s parts, to write parts into. It then becomes the bundle at `output`."""
    output = output.resolve()
    if output.exists() and any(output.iterdir()) and not (output / MANIFEST).exists():
        raise InputError(f"{output} is neither empty nor a bundle; give --output a new folder")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=output.parent)
    except OSError as error:
        raise InputError(f"{output} cannot be written: {error.strerror}") from error
    with scratch:
        folder = Path(scratch.name, "new")
        if source:
            # Reading checks each file, so that a damaged one is not sealed as sound.
            for name in source.checksums:
                source.read(name)
            shutil.copytree(source.folder, folder, copy_function=shutil.copyfile)
        folder.mkdir(exist_ok=True)
        yield folder
        seal(folder, precision)
        if output.exists():
            output.rename(Path(scratch.name, "old"))
        folder.rename(output)


def require_new(output: Path) -> None:
    """Tuning never overwrites a bundle, since the new one may be worse."""
    if output.exists() and any(output.iterdir()):
        raise InputError(f"{output} is not empty; give --output a new folder")
