import pytest

from pathcoder.registry import Tumor


@pytest.fixture(scope="session")
def tumor():
    """Makes a tumour of "C50.4 8500/3 left 2024-03-01", where the side and the date may be left out."""

    def parse(text):
        site, histology, *rest = text.split()
        side = next((each for each in rest if each.isalpha()), None)
        return Tumor(site, histology, side, next((each for each in rest if each != side), None))

    return parse
