"""The error that an invalid edit raises."""

from annotator.runtime.errors import InputError


class EditRefused(InputError):
    """An edit that makes no sense here. The sentence is left as it was."""
