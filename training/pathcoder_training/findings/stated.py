"""Counts how often reports with a label for ER, PR or HER2 state a result at all."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import click

from pathcoder.errors import InputError
from pathcoder.findings.plain import PlainText
from pathcoder.findings.receptors import MARKERS
from pathcoder_training.findings.mentions import receptor_mentions
from pathcoder_training.reports.labelled import LabelledReport, read_labelled


def count_stated(reports: Iterable[LabelledReport]) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = {marker: Counter() for marker in MARKERS}
    for report in reports:
        for marker in MARKERS.keys() & report.findings.keys():
            text = PlainText(report.text).text
            is_stated = any(receptor_mentions(marker, text))
            counts[marker]["stated" if is_stated else "named" if MARKERS[marker].search(text) else "absent"] += 1
    return counts


@click.command(help=__doc__)
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def main(files: tuple[Path, ...]) -> None:
    try:
        reports = read_labelled(files)
    except InputError as error:
        raise click.ClickException(str(error)) from error
    for marker, count in count_stated(reports).items():
        click.echo(
            f"{marker}: {count.total()} labelled, {count['stated']} state a result, "
            f"{count['named']} only name it, {count['absent']} never name it"
        )


if __name__ == "__main__":
    main()
