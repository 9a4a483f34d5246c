"""Decode a file's bytes to text in chunks, using the requested encoding."""

import codecs
import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path

from annotator.runtime.errors import EncodingError, InputError
from annotator.treebank.limits import MAX_FILE_BYTES

StrPath = str | os.PathLike[str]

# Fits in the CPU cache, and lets a reader thread release the GIL often.
CHUNK_BYTES = 1 << 18
_UTF_16_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_BINARY_SIGNATURES = {
    b"\x1f\x8b": "this is a gzip archive; unpack it first",
    b"PK\x03\x04": "this is a zip archive or an office file; unpack it, or save it as text",
    b"%PDF-": "this is a PDF file, not text",
}


def get_display_name(path: StrPath) -> StrPath:
    """Return the name of `path` for error messages; "-" is standard input."""
    return "standard input" if os.fspath(path) == "-" else path


def iter_byte_chunks(path: StrPath) -> Iterator[bytes]:
    """Yield the content of the file at `path`, or of standard input for "-"."""
    size_error = InputError(
        f"larger than the limit of {MAX_FILE_BYTES / 1e9:g} GB; split it into several files",
        get_display_name(path),
    )
    is_stdin = os.fspath(path) == "-"
    try:
        if not is_stdin and Path(path).stat().st_size > MAX_FILE_BYTES:
            raise size_error
        with nullcontext(sys.stdin.buffer) if is_stdin else Path(path).open("rb") as stream:
            total = 0
            while chunk := stream.read(CHUNK_BYTES):
                total += len(chunk)
                if total > MAX_FILE_BYTES:
                    raise size_error
                yield chunk
    except OSError as error:
        raise InputError(
            f"cannot read: {error.strerror or error}", get_display_name(path)
        ) from error


def peek_bytes(path: StrPath) -> bytes:
    """Return the first bytes of the regular file `path`, or of standard input, which keeps them."""
    if os.fspath(path) != "-":
        return next(iter_byte_chunks(path), b"")
    stream = sys.stdin.buffer
    if isinstance(stream, io.BufferedReader):
        return stream.peek(CHUNK_BYTES)
    content = stream.read(CHUNK_BYTES)
    stream.seek(-len(content), os.SEEK_CUR)
    return content


def decode_chunks(chunks: Iterable[bytes], encoding: str, name: StrPath | None) -> Iterator[str]:
    """Decode `chunks`. Raise `EncodingError` with the line number of an invalid byte."""
    try:
        "a".encode(encoding)  # Also rejects non-text codecs, such as base64.
    except LookupError, ValueError:
        raise EncodingError(f"unknown encoding {encoding!r}", name) from None
    decoder = codecs.getincrementaldecoder(encoding)()
    line, start = 1, b""
    try:
        for chunk in chunks:
            if not start:
                start = chunk[:8]
                _validate_not_binary(start, name)
            text = decoder.decode(chunk)
            if "\0" in text:
                raise EncodingError(
                    "a zero byte: this is not a text file, or it is UTF-16, "
                    "which --encoding utf-16-le reads",
                    name,
                    line + text.count("\n", 0, text.index("\0")),
                )
            line += text.count("\n")
            yield text
        yield decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        line += error.object[: error.start].decode(encoding, "replace").count("\n")
        suggested_encoding = "utf-16" if start.startswith(_UTF_16_BOMS) else "windows-1252"
        raise EncodingError(
            f"byte 0x{error.object[error.start]:02X} is not {encoding.upper()}; save the file as "
            f"UTF-8, or name its encoding, as in --encoding {suggested_encoding}",
            name,
            line,
        ) from None
    except UnicodeError as error:
        raise EncodingError(f"not {encoding.upper()}: {error}", name, line) from None


def iter_decoded(path: StrPath, encoding: str = "utf-8") -> Iterator[str]:
    """Yield the text of `path` ("-" is standard input) in chunks, without a byte order mark."""
    chunks = decode_chunks(iter_byte_chunks(path), encoding, get_display_name(path))
    yield next(chunks).removeprefix("\ufeff")
    yield from chunks


def read_decoded(path: StrPath, encoding: str = "utf-8") -> str:
    return "".join(iter_decoded(path, encoding))


def _validate_not_binary(start: bytes, name: StrPath | None) -> None:
    for signature, cause in _BINARY_SIGNATURES.items():
        if start.startswith(signature):
            raise InputError(cause, name)
