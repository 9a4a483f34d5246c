import pytest

from tests.gui.diagram.driver import UserDriver


@pytest.fixture
def open_editor(make_window):
    """Return a factory for a driver of a window with the given sentences and core plugins."""

    def create_driver(*sentences):
        return UserDriver(make_window("".join(s.source for s in sentences), []))

    return create_driver


@pytest.fixture
def open_project(make_window, tmp_path):
    """Return a factory like `open_editor`, for a file beside an `annotator.toml` of `settings`."""

    def create_driver(settings, *sentences):
        (tmp_path / "annotator.toml").write_text(f"version = 1\n{settings}\n", encoding="utf-8")
        (tmp_path / "a.conllu").write_bytes("".join(s.source for s in sentences).encode())
        return UserDriver(make_window(tmp_path / "a.conllu", []))

    return create_driver
