import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from scripts.processes import Service


@pytest.fixture(scope="session")
def gate(tmp_path_factory):
    return tmp_path_factory.mktemp("gate") / "closed"


@pytest.fixture(scope="session")
def extractor(gate):
    """It has one worker and room for four calls a lane, and `held` stops its model."""
    options = ("--workers", 1, "--queue-size", 4, "--idle-seconds", 1000)
    program = (sys.executable, "-P", Path(__file__).with_name("gated.py"))
    with Service("extractor", *options, env={"GATE": str(gate)}, program=program) as service:
        yield service


@pytest.fixture
def held(gate):
    """Within `with held():` the extractor takes calls but finishes no item, so no test depends on speed."""

    @contextmanager
    def hold():
        gate.touch()
        try:
            yield
        finally:
            gate.unlink()

    return hold
