import shutil

import pytest
from playwright.sync_api import sync_playwright
from werkzeug.test import Client

from pathcoder.bundle import Bundle
from pathcoder.review.app import Review
from pathcoder.review.catalogue import Catalogue
from pathcoder.store.database import Database
from pathcoder.store.store import Store
from scripts.processes import ReviewPage

BROWSER_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync", "--no-proxy-server"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture
def serve(tmp_path, running):
    """Starts the real command, on the same file as `store`."""
    return lambda *options: running(ReviewPage(tmp_path / "review.db", "--reviewer", "first", *options))


@pytest.fixture
def store(tmp_path):
    return Store(Database(tmp_path / "review.db", create=True))


@pytest.fixture(scope="session")
def catalogue():
    return Catalogue(Bundle())


@pytest.fixture
def told():
    return []


@pytest.fixture
def review(store, local, catalogue, told):
    application = Review(store, local, catalogue, "first", told.append)
    yield application
    application.loader.close()


@pytest.fixture
def web(review):
    return Client(review.app)


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("Chromium is not installed; `make test` installs it where it can")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=BROWSER_FLAGS)


@pytest.fixture
def page(browser):
    """A tab. The test fails if a script does, or if anything is asked of another host."""
    faults = []
    with browser.new_context() as context:
        context.set_default_timeout(20_000)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda each: each.url.startswith("http://127.0.0.1:") or faults.append(each.url))
        yield context.new_page()
    assert not faults
