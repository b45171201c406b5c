import itertools
import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

import pathcoder
from scripts.processes import Service, gateway

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"nothing is skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def tool():
    """Runs a program from PATH and returns its output, or skips the test if there is none."""

    def run(name, *arguments, **options):
        if not shutil.which(name):
            pytest.skip(f"{name} is not installed; `make test` installs it where it can")
        done = subprocess.run([name, *map(str, arguments)], capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def lung_report():
    return (ROOT / "examples/lung.txt").read_text()


@pytest.fixture(scope="session")
def new_reports():
    """Gives reports that no cache has seen."""
    numbers = itertools.count()
    return lambda count: [f"Colon, biopsy {next(numbers)}: invasive adenocarcinoma." for _ in range(count)]


@pytest.fixture(scope="session")
def local():
    """The library, on the shipped bundle."""
    with pathcoder.load() as client:
        yield client


@pytest.fixture(scope="session")
def backends():
    """One process of each model service, as `gateway` takes them. A test that kills one starts its own."""
    with ExitStack() as stack:
        started = {name: stack.enter_context(Service(name)) for name in ("extractor", "coder", "aspirate")}
        yield {name: [service.ready()] for name, service in started.items()}


@pytest.fixture(scope="session")
def front(backends):
    """A gateway with the default settings."""
    with gateway(**backends) as service:
        yield service.ready()


@pytest.fixture(scope="session")
def remote(front):
    with pathcoder.connect(front.address) as client:
        yield client


@pytest.fixture
def running():
    """Keeps a process or a client until the test ends."""
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture(scope="session")
def secrets(tmp_path_factory, tool):
    """A copy of deploy/, with its secrets made."""
    folder = tmp_path_factory.mktemp("secrets") / "deploy"
    shutil.copytree(ROOT / "deploy", folder, ignore=shutil.ignore_patterns(".env", "tls"))
    tool("bash", folder / "make-secrets.sh")
    return folder
