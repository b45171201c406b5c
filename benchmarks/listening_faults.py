"""A long feed, while the listener is killed and the registry is down: python -m benchmarks.listening_faults"""

import tempfile
from pathlib import Path

import click

from benchmarks.workload import conclude
from scripts.feeds import trial_by_kills


@click.command()
@click.option("--count", default=5000, show_default=True, help="How many messages.")
@click.option("--kills", default=20, show_default=True, type=click.IntRange(1))
@click.option("--seed", default=0, show_default=True)
def main(count: int, kills: int, seed: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        conclude(trial_by_kills(Path(folder, "review.db"), count, kills, seed))


if __name__ == "__main__":
    main()
