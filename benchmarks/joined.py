"""Whether both cancers are found when two real reports of different organs come as one text."""

import json
import random
from pathlib import Path

import click

import pathcoder
from pathcoder_training.reports.pages import read_pages


@click.command()
@click.argument("files", type=click.Path(exists=True, path_type=Path), nargs=-1, required=True)
@click.option("--count", default=300, show_default=True)
@click.option("--models", type=click.Path(exists=True, path_type=Path))
def main(files: tuple[Path, ...], count: int, models: Path | None) -> None:
    """FILES are page labels and their texts. Exits with 1 if a cancer is lost without review."""
    pages = [each for each in read_pages(files) if len(each.tumors) == 1]
    rng, texts, wanted = random.Random(0), list[str](), list[list[set[str]]]()
    while len(texts) < count:
        pair = rng.sample(pages, 2)
        organs = [{site[:3] for site in each.tumors[0].sites} for each in pair]
        if not organs[0] & organs[1]:
            texts.append("\n\n".join(each.text for each in pair))
            wanted.append(organs)
    found = lost = 0
    with pathcoder.load(models) as client:
        for organs, response in zip(wanted, client.code_many(texts), strict=True):
            given = {tumor.site.candidates[0].code[:3] for tumor in response.tumors}
            has_both = all(each & given for each in organs)
            found += has_both
            lost += not has_both and not response.needs_review
    print(json.dumps({"count": count, "both_found": round(found / count, 3), "lost_without_review": lost}))
    raise SystemExit(lost > 0)


if __name__ == "__main__":
    main()
