"""The codes that a model chooses from, as a checkpoint and a bundle store them."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from pathcoder.graph import Array
from pathcoder.reports.decoding import IMPOSSIBLE, UNRATED, VALID
from pathcoder_training.terminology.names import code_names
from pathcoder_training.terminology.tables import read_table
from pathcoder_training.terminology.tree import Tree

FILES = ("labels.json", "pairs.npz")


@dataclass(frozen=True)
class Labels:
    # Each with its code, group and name; a site also says whether it is paired.
    sites: list[dict[str, Any]]
    histologies: list[dict[str, Any]]
    # By site and histology: SEER's rating of the pair, and its percentage of all tumours.
    ratings: Array
    frequencies: Array

    @classmethod
    def from_tables(cls, folder: Path, tree: Tree) -> "Labels":
        names = code_names(folder)
        paired = {row["code"] for row in read_table(folder, "paired_sites")}
        sites, histologies = (
            [{"code": code, "group": each.group, "name": names.get(code, code)} for code, each in axis.items()]
            for axis in (tree.sites, tree.histologies)
        )
        labels = cls(
            [site | {"paired": site["code"] in paired} for site in sites],
            histologies,
            np.full((len(sites), len(histologies)), UNRATED, dtype=np.int8),
            np.zeros((len(sites), len(histologies)), dtype=np.float16),
        )
        for rating, table in ((VALID, "site_histology_valid"), (IMPOSSIBLE, "site_histology_impossible")):
            for row in read_table(folder, table):
                if row["site"] in tree.sites and row["histology"] in tree.histologies:
                    labels.ratings[labels.places[row["site"]], labels.places[row["histology"]]] = rating
        for row in read_table(folder, "site_histology_frequency"):
            if row["site"] in tree.sites and row["histology"] in tree.histologies:
                labels.frequencies[labels.places[row["site"]], labels.places[row["histology"]]] = float(row["percent"])
        return labels

    @classmethod
    def load(cls, folder: Path) -> "Labels":
        return cls(**json.loads((folder / FILES[0]).read_bytes()), **np.load(folder / FILES[1]))

    def save(self, folder: Path) -> None:
        (folder / FILES[0]).write_text(json.dumps({"sites": self.sites, "histologies": self.histologies}))
        np.savez_compressed(folder / FILES[1], ratings=self.ratings, frequencies=self.frequencies)

    @cached_property
    def places(self) -> dict[str, int]:
        """Each code's place on its own axis."""
        return {each["code"]: place for axis in (self.sites, self.histologies) for place, each in enumerate(axis)}

    @cached_property
    def paired(self) -> frozenset[str]:
        return frozenset(site["code"] for site in self.sites if site["paired"])

    def rating(self, site: str, histology: str) -> int:
        return int(self.ratings[self.places[site], self.places[histology]])
