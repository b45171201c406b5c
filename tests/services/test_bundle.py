import json

import pytest

from pathcoder.bundle import DEFAULT_FOLDER, MANIFEST, Bundle, seal
from pathcoder.errors import BundleError


@pytest.fixture
def bundle(tmp_path):
    (tmp_path / "part").mkdir()
    (tmp_path / "part/table.json").write_text("[1]")
    return seal(tmp_path, "int8")


def test_the_shipped_bundle_is_whole_and_within_its_size():
    shipped = Bundle()
    assert all(shipped.read(name) for name in shipped.checksums)
    assert sum(path.stat().st_size for path in DEFAULT_FOLDER.rglob("*")) <= 45_000_000


def test_a_changed_file_is_refused_by_name_and_changes_the_version(bundle):
    (bundle.folder / "part/table.json").write_text("[2]")
    with pytest.raises(BundleError, match=r"table\.json is damaged"):
        bundle.read("part/table.json")
    assert seal(bundle.folder, "int8").version != bundle.version


def test_a_later_format_asks_for_an_upgrade(bundle):
    (bundle.folder / MANIFEST).write_text(json.dumps({"format_version": 99}))
    with pytest.raises(BundleError, match="upgrade"):
        Bundle(bundle.folder)
