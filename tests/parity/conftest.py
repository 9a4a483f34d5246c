from tests.gui.conftest import make_window
from tests.gui.files.conftest import answer

__all__ = ["answer", "make_window"]
