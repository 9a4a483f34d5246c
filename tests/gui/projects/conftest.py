import pytest

from annotator.gui.files import plugin as files
from annotator.gui.projects import plugin as projects
from tests.gui.files.conftest import answer

__all__ = ["answer"]


@pytest.fixture
def open_window(make_window):
    return lambda source=None: make_window(
        source, [files.register_plugin, projects.register_plugin]
    )
