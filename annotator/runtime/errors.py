"""Errors that are reported to the user as a one-line message, without a traceback."""

from os import PathLike


class InputError(Exception):
    """Invalid input. `str()` gives "file:line: message", omitting the parts that are None."""

    def __init__(
        self, message: str, file: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        # Exception needs all three arguments to unpickle the error in another process.
        super().__init__(message, file, line)
        self.message = message
        self.file = file
        self.line = line

    def __str__(self) -> str:
        if self.file is None:
            return self.message if self.line is None else f"line {self.line}: {self.message}"
        location = self.file if self.line is None else f"{self.file}:{self.line}"
        return f"{location}: {self.message}"


class EncodingError(InputError):
    """The bytes of `file` are invalid in the requested encoding."""


class FileChangedError(InputError):
    """Another writer changed `file` after it was read, so it was not replaced."""


class OutputExistsError(InputError):
    """Replacing `file` could lose manual work. `message` is the reason; `force` overrides it."""

    def __str__(self) -> str:
        return f"{super().__str__()}; choose another output, or pass --force to replace it"
