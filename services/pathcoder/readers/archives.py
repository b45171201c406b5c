"""The zip archives that Word and Excel files are."""

import io
import zipfile

from pathcoder.readers.record import UnreadableError
from pathcoder.readers.source import MEGABYTE

_MAX_EXPANDED_BYTES = 512 * MEGABYTE
_MAX_EXPANSION = 200
_HARMLESS_BYTES = 8 * MEGABYTE


def opened_archive(content: bytes) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise UnreadableError("is a damaged or truncated Word or Excel file") from None
    # zipfile gives no more than a member's stated size.
    size = sum(each.file_size for each in archive.infolist())
    if size > min(_MAX_EXPANDED_BYTES, max(_HARMLESS_BYTES, _MAX_EXPANSION * len(content))):
        raise UnreadableError(f"expands to {size // MEGABYTE:,} MB, like a compression bomb; save it as CSV or text")
    return archive


def has_folder(archive: zipfile.ZipFile, name: str) -> bool:
    return any(each.startswith(f"{name}/") for each in archive.namelist())
