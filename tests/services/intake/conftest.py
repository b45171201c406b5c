import pytest

from pathcoder.intake.acknowledgement import Header
from pathcoder.intake.coding import Coding
from pathcoder.store.database import Database
from pathcoder.store.feed import Feed
from pathcoder.store.store import Store


@pytest.fixture
def feed(tmp_path):
    return Feed(Database(tmp_path / "review.db", create=True))


@pytest.fixture
def store(feed):
    return Store(feed.database)


@pytest.fixture
def take(feed, local):
    """Stores messages and codes them."""

    def run(*contents, answer=local.code_many):
        for content in contents:
            feed.receive(content, Header(content).digest)
        while Coding(feed, answer).step():
            pass

    return run
