from tests.gui.conftest import make_window, window

__all__ = ["make_window", "window"]
