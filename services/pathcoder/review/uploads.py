"""Reads the files that a browser sends, with the readers that read any other file."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from werkzeug.datastructures import FileStorage

from pathcoder.errors import InputError
from pathcoder.readers import read
from pathcoder.readers.source import Options
from pathcoder.review.loading import Records


def read_uploads(files: Sequence[FileStorage], options: Options) -> Records:
    """The files wait in a private folder until they have been read. Records name them as the browser did."""
    folder = TemporaryDirectory(prefix="pathcoder-")
    paths = [Path(folder.name, Path(each.filename or "").name) for each in files]
    try:
        for file, path in zip(files, paths, strict=True):
            with path.open("xb") as saved:
                file.save(saved)
    except (OSError, ValueError):
        folder.cleanup()
        raise InputError("the files cannot be taken: two have one name, or the disk is full") from None

    def records() -> Records:
        with folder:
            for record in read(
                *paths, encoding=options.encoding, text_columns=options.text_columns, id_column=options.id_column
            ):
                id, error, place = (
                    each.replace(folder.name + os.sep, "") for each in (record.id, record.error, record.place)
                )
                yield replace(record, id=id, error=error, place=place)

    return records()
