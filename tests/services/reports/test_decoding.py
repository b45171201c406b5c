import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pathcoder.reports.calibration import Calibration
from pathcoder.reports.decoding import Decoder

SITES, HISTOLOGIES = ["C67.2", "C67.9", "C34.1"], ["8120/3", "8130/3", "8140/3"]
DECODER = Decoder(SITES, HISTOLOGIES, np.zeros((3, 3), dtype=np.int8), np.ones((3, 3)))


def test_the_doubt_of_a_sure_site_stays_in_its_organ():
    views = np.tile(30 * np.eye(3)[1], (3, 1))
    decoded = DECODER.decode(views, views, Calibration(other_subsite=0.2, other_histology=0))
    assert decoded.sites == pytest.approx([0.1, 0.9, 0], abs=1e-6)
    assert decoded.chance([1], [1]) == pytest.approx(0.9)


@given(st.integers(0, 1000))
def test_chances_stay_chances(seed):
    decoded = DECODER.decode(*np.random.default_rng(seed).normal(0, 4, (2, 3, 3)), Calibration())
    for chances in (decoded.sites, decoded.histologies):
        assert chances.min() >= 0
        assert chances.sum() == pytest.approx(1, abs=1e-5)
