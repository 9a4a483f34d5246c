import pytest


@pytest.fixture
def window(core_window):
    """These tests need only the core plugins."""
    return core_window
