from tests.parser.fixtures import toy_model  # noqa: F401
