import shutil
from pathlib import Path

import pytest

from tests.gui.conftest import make_window

__all__ = ["make_window"]

FIXTURES = Path(__file__).with_name("0.1.0")
ORIGINAL_ROOT = "/tmp/annotator-0.1.0"


@pytest.fixture
def release(tmp_path, user_home):
    """A writable copy of the files of 0.1.0, with its user directory installed."""
    root = Path(shutil.copytree(FIXTURES, tmp_path / "release")).resolve()
    shutil.copytree(root / "home", user_home, dirs_exist_ok=True)
    for path in filter(Path.is_file, user_home.rglob("*")):
        path.write_bytes(
            path.read_bytes().replace(ORIGINAL_ROOT.encode(), root.as_posix().encode())
        )
    return root
