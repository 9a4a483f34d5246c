import pytest

from annotator.parser.model.parser import Parser
from tests.parser.fixtures import tiny_multilingual, tiny_multilingual_directory, toy_model  # noqa: F401


@pytest.fixture(scope="session")
def parser(toy_model):  # noqa: F811
    return Parser.load(toy_model)


@pytest.fixture(scope="session")
def english():
    return Parser.load()
