"""The input of a reader: a file, standard input or text in memory, read once as a stream."""

import codecs
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from pathlib import Path
lazy from xml.etree import ElementTree

from annotator.formats.encoding import (
    CHUNK_BYTES,
    StrPath,
    decode_chunks,
    get_display_name,
    iter_byte_chunks,
)
from annotator.runtime.errors import InputError
from annotator.treebank.limits import MAX_LINE_CHARACTERS

_PREFIX_BYTES = 1 << 16
_LINE_END = re.compile(r"\r*\n|\r")
_XML_ROOT = re.compile(
    r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\])?\s*>)*+<([\w:.-]+)", re.S
)


class Source:
    """A stream whose `prefix` can be inspected for format detection before it is read."""

    def __init__(
        self, chunks: Iterable[bytes], name: StrPath | None, encoding: str | None = None
    ) -> None:
        """`encoding` None means UTF-8, or for XML whatever its declaration says."""
        self.name = name
        self._encoding = encoding
        remaining = iter(chunks)
        first = next(remaining, b"")
        self._chunks = chain([first], remaining)
        self.prefix = _decode_prefix(first[:_PREFIX_BYTES], encoding or "utf-8")
        """The first lines, with LF line ends. Invalid bytes are replaced here and raise later."""

    @classmethod
    def from_path(cls, path: StrPath, encoding: str = "utf-8") -> Source:
        explicit_encoding = None if encoding == "utf-8" else encoding
        return cls(iter_byte_chunks(path), get_display_name(path), explicit_encoding)

    @classmethod
    def from_text(cls, text: str, name: StrPath | None = None) -> Source:
        content = text.encode(errors="replace")
        starts = range(0, len(content), CHUNK_BYTES)
        return cls((content[start : start + CHUNK_BYTES] for start in starts), name, "utf-8")

    @property
    def stem(self) -> str:
        """The file name without its suffix, or "" for an unnamed input."""
        return "" if self.name in (None, get_display_name("-")) else Path(self.name or "").stem

    def create_error(self, message: str, line_number: int | None = None) -> InputError:
        return InputError(message, self.name, line_number)

    def read_bytes(self) -> bytes:
        return b"".join(self._chunks)

    def iter_text(self) -> Iterator[str]:
        return decode_chunks(self._chunks, self._encoding or "utf-8", self.name)

    def iter_lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line number and line, without its line end and byte order mark."""
        line_number, pending = 0, ""
        for chunk in chain(self.iter_text(), [None]):
            text = pending + (chunk or "")
            complete = text if chunk is None else text.rstrip("\r")  # An LF may follow.
            *lines, partial = _LINE_END.split(complete)
            pending = partial + text[len(complete) :]
            for line in [*lines, partial] if chunk is None and partial else lines:
                line_number += 1
                yield line_number, line.lstrip("\ufeff")
            if len(pending) > MAX_LINE_CHARACTERS:
                message = f"a line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters"
                raise self.create_error(message, line_number + 1)

    def iter_xml(
        self, record_tags: Collection[str]
    ) -> Iterator[tuple[ElementTree.Element, list[ElementTree.Element]]]:
        """Yield each element named in `record_tags` with its ancestors, then discard it.

        An ancestor has its attributes and at least its earlier children. Namespaces are removed
        from tags. External entities are never loaded, and Expat limits entity expansion.
        """
        parser: ElementTree.XMLPullParser[ElementTree.Element]
        parser = ElementTree.XMLPullParser(("start", "end"))
        ancestors: list[ElementTree.Element] = []
        chunks: Iterator[bytes] | Iterator[str] = (
            self._chunks if self._encoding is None else self.iter_text()
        )
        try:
            for index, chunk in enumerate(chain(chunks, [None])):
                if chunk is None:
                    parser.close()
                else:
                    parser.feed(chunk if index else _strip_leading_space(chunk))
                for event, element in parser.read_events():  # type: ignore[misc]
                    assert isinstance(element, ElementTree.Element)
                    if event == "start":
                        element.tag = element.tag.rpartition("}")[2]
                        ancestors.append(element)
                        continue
                    ancestors.pop()
                    if element.tag in record_tags:
                        yield element, ancestors
                        if ancestors:
                            ancestors[-1].remove(element)
        except ElementTree.ParseError as error:
            cause = str(error).rpartition(": line")[0] or str(error)
            if cause in ("no element found", "unclosed token"):
                cause = "the file ends inside an element; it may be truncated"
            line_number = error.position[0] if hasattr(error, "position") else None
            raise self.create_error(f"invalid XML: {cause}", line_number) from None
        except (LookupError, ValueError) as error:
            message = f"invalid XML: {error}; name the encoding with --encoding"
            raise self.create_error(message) from None


def get_xml_root(prefix: str) -> str | None:
    """Return the local name of the root element if `prefix` is XML."""
    match = _XML_ROOT.match(prefix)
    return match[1].rpartition(":")[2] if match else None


def _strip_leading_space(chunk: bytes | str) -> bytes | str:
    """Remove what must not precede an XML declaration, as a paste leaves it."""
    if isinstance(chunk, str):
        return chunk.removeprefix("\ufeff").lstrip()
    return chunk.removeprefix(codecs.BOM_UTF8).lstrip()


def _decode_prefix(content: bytes, encoding: str) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"  # XML may be UTF-16 without an option.
    try:
        text = content.decode(encoding, "replace")
    except LookupError, ValueError:  # `decode_chunks` reports the unknown encoding.
        return ""
    text = _LINE_END.sub("\n", text.lstrip("\ufeff"))
    is_cut = len(content) == _PREFIX_BYTES
    return (text.rpartition("\n")[0] if is_cut and "<" not in text[:100] else "") or text
