"""Real small models, for any test that needs a parser."""

import pytest

from annotator.parser.model import directory as model_directory
from annotator.parser.options import TrainingOptions
from tests.parser.toy import make_toy_treebank
lazy from annotator.parser.training.pipeline import train_model
lazy from tests.parser.tiny_multilingual import build_tiny_multilingual


@pytest.fixture(scope="session")
def toy_model(tmp_path_factory):
    """Each module that imports this gets a fixture of its own, so the directory is the cache."""
    directory = tmp_path_factory.getbasetemp() / "toy"
    if not directory.exists():
        options = TrainingOptions(start_from="scratch", epochs=12)
        train_model(make_toy_treebank(100), directory, options)
    return directory


@pytest.fixture(scope="session")
def tiny_multilingual_directory(tmp_path_factory):
    directory = tmp_path_factory.getbasetemp() / "tiny-multilingual"
    if not directory.exists():
        build_tiny_multilingual(tmp_path_factory.mktemp("pretraining"), directory)
    return directory


@pytest.fixture
def tiny_multilingual(tiny_multilingual_directory, monkeypatch):
    """Replace the bundled multilingual model by a tiny one from the same pipeline."""
    monkeypatch.setattr(model_directory, "MULTILINGUAL_MODEL", tiny_multilingual_directory)
    return tiny_multilingual_directory
