import pytest

from pathcoder import read


@pytest.fixture(scope="module")
def records_of(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def write_and_read(name, content, **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read(folder / name, **options))

    return write_and_read
