import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pathcoder.reports.decoding import Calibration, Decoder

SITES, HISTOLOGIES = ["C67.2", "C67.9", "C34.1"], ["8120/3", "8130/3", "8140/3"]
DECODER = Decoder(SITES, HISTOLOGIES, np.zeros((3, 3), dtype=np.int8), np.ones((3, 3)))
DEPARTURES = {"C67.9": {"C67.2": 0.3}, "C67 8120/3": {"8130/3": 0.2}}


def decode(site, histology, **settings):
    views = (np.tile(30 * np.eye(3)[place], (3, 1)) for place in (SITES.index(site), HISTOLOGIES.index(histology)))
    return DECODER.decode(*views, Calibration(other_subsite=0, other_histology=0, **settings))


def test_departures_move_their_share_to_the_registrars_codes():
    decoded = decode("C67.9", "8120/3", departures=DEPARTURES)
    assert decoded.sites == pytest.approx([0.3, 0.7, 0], abs=1e-6)
    assert decoded.histologies == pytest.approx([0.8, 0.2, 0], abs=1e-6)
    assert decoded.chance([1], [0]) == pytest.approx(0.56)


def test_a_histologys_departures_hold_in_their_organ_only():
    assert decode("C34.1", "8120/3", departures=DEPARTURES).chance([2], [0]) == pytest.approx(1)


@given(st.integers(0, 1000), st.floats(0, 1))
def test_chances_stay_chances(seed, weight):
    views = np.random.default_rng(seed).normal(0, 4, (2, 3, 3))
    decoded = DECODER.decode(*views, Calibration(departures=DEPARTURES, departure_weight=weight))
    for chances in (decoded.sites, decoded.histologies):
        assert chances.min() >= 0
        assert chances.sum() == pytest.approx(1, abs=1e-5)
