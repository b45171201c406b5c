import shutil
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from werkzeug.serving import make_server
from werkzeug.test import Client

from pathcoder import Record
from pathcoder.bundle import Bundle
from pathcoder.review.app import Review
from pathcoder.review.catalogue import Catalogue
from pathcoder.store.database import Database
from pathcoder.store.store import Store
from pathcoder.v1.gateway_pb2 import CodeReportResponse
from scripts.processes import ReviewPage

expect.set_options(timeout=20_000)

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
    with browser.new_context(viewport={"width": 1366, "height": 650}) as context:
        context.set_default_timeout(20_000)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda each: each.url.startswith("http://127.0.0.1:") or faults.append(each.url))
        yield context.new_page()
    assert not faults


@pytest.fixture
def add(store):
    """Stores a report with the result that a test needs. A tumour is its site and histology, and perhaps findings."""

    def add(id, *tumors, text="Sigmoid colon: adenocarcinoma, grade 2.", said=None, **record):
        def coding(code, start, end):
            return {"candidates": [{"code": code, "probability": 0.9}], "evidence": {"start": start, "end": end}}

        def tumor(site, histology, findings=None):
            found = {
                name: {"value": each, "evidence": {"start": 31, "end": 38}} for name, each in (findings or {}).items()
            }
            return {
                "site": coding(site, 0, 13),
                "histology": coding(histology, 15, 29),
                "findings": found,
                "reportable": "yes",
            }

        fields = {"case_finding": "reportable" if tumors else "not_reportable", "confidence": 0.9, **(said or {})}
        listed = "known_cancers" if fields["case_finding"] == "known_cancer" else "tumors"
        response = CodeReportResponse(id=id, **fields, **{listed: [tumor(*each) for each in tumors]})
        store.add("report", [(Record(id, text, **record), response)])

    return add


class Tab:
    """A reviewer's hands."""

    def __init__(self, page, address):
        self.page, self.address = page, address

    def open(self, path=""):
        self.page.goto(self.address + path)
        return self.page

    def leave_by(self, key):
        with self.page.expect_navigation():
            self.page.keyboard.press(key)

    def ready(self):
        expect(self.page.locator("[data-action=accept]")).to_be_enabled()

    def accept(self):
        self.ready()
        self.leave_by("Enter")

    def accept_is_met_with(self, message):
        self.page.click("[data-action=accept]")
        expect(self.page.locator("#message")).to_contain_text(message)

    def search(self, axis, query):
        expect(self.page.locator(f"[data-axis={axis}] input:focus")).to_be_visible()
        self.page.keyboard.insert_text(query)
        self.page.keyboard.press("Enter")

    def recode(self, axis, code):
        self.page.keyboard.press(axis[0])
        self.search(axis, code)
        expect(self.page.locator(f"#{axis}-0")).to_have_value(code)

    def download(self, title, box="#export"):
        with self.page.expect_download() as started:
            self.page.locator(box).get_by_role("link", name=title).click()
        return Path(started.value.path()).read_text("utf-8")


@pytest.fixture
def tab(page, review):
    """A tab on the application in this process, which shares its models with the other tests."""
    server = make_server("127.0.0.1", 0, review.app, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.02,)).start()
    yield Tab(page, f"http://127.0.0.1:{server.port}/")
    server.shutdown()
