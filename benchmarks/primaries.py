"""How often the multiple primary rules agree with SEER's own software on pairs of tumours."""

import gzip
import json
from collections import Counter
from pathlib import Path

import click

from pathcoder.registry import Tumor, compare

_LEAST_AGREEMENT, _MOST_OPPOSITE = 0.99, 0.002


@click.command(help=__doc__)
@click.argument("pairs", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--show", is_flag=True, help="List the pairs with another answer.")
def main(pairs: Path, show: bool) -> None:
    answers: Counter[tuple[str, str]] = Counter()
    with gzip.open(pairs, "rt", encoding="utf-8") as lines:
        for pair in map(json.loads, lines):
            ours = compare(Tumor(**pair["first"]), Tumor(**pair["second"]))
            answers[pair["answer"], ours.answer] += 1
            if show and ours.answer != pair["answer"]:
                tumors = (" ".join(filter(None, pair[each].values())) for each in ("first", "second"))
                click.echo(" | ".join([*tumors, f"SEER: {pair['answer']}, {pair['step']}", ", ".join(ours)]))
    unsure = sum(count for (theirs, _), count in answers.items() if theirs == "unsure")
    decided = answers.total() - unsure
    same = answers["single", "single"] + answers["multiple", "multiple"]
    opposite = answers["single", "multiple"] + answers["multiple", "single"]
    click.echo(f"SEER decides {decided}: {same} the same ({same / decided:.4f}), {opposite} the opposite")
    click.echo(f"SEER leaves {unsure} open: {answers['unsure', 'unsure']} of them unsure")
    if same < _LEAST_AGREEMENT * decided or opposite > _MOST_OPPOSITE * decided:
        raise click.ClickException(f"The target is {_LEAST_AGREEMENT} the same and at most {_MOST_OPPOSITE} opposite.")


if __name__ == "__main__":
    main()
