"""The list of formats, their detection by content, and the functions that read and write any.

A format's module defines `detect_format(prefix)` and `read_sentences(source, options, report)` if
it is readable, and `write_sentences(sentences)` if it is writable. It is imported on first use.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType

from annotator.formats.conllu import reader, writer
from annotator.formats.conllu.reader import TreebankFile
from annotator.formats.encoding import StrPath, peek_bytes
from annotator.formats.options import ImportOptions
from annotator.formats.report import ImportReport
from annotator.formats.source import Source
from annotator.runtime.errors import EncodingError, InputError
from annotator.treebank.sentence import Sentence


@dataclass(frozen=True)
class Format:
    name: str
    """The value of `--from` and `--to`."""
    title: str
    suffixes: tuple[str, ...] = ()
    """For file dialogs and for the default of `--to`. Reading ignores the suffix."""
    is_readable: bool = True
    is_writable: bool = False
    is_interlinear: bool = False
    module_name: str = ""

    def load_module(self) -> ModuleType:
        return import_module(f"annotator.formats.{self.module_name or self.name}")


CONLLU = Format("conllu", "CoNLL-U", reader.SUFFIXES, is_writable=True)
UNSUPPORTED = Format("unsupported", "an unsupported format")
# In order of detection: a format with an unambiguous header precedes the column formats.
FORMATS = (
    CONLLU,
    Format("flex", "FLEx", (".flextext",), is_interlinear=True),
    Format("elan", "ELAN", (".eaf",), is_interlinear=True),
    Format("perseus", "Perseus XML", (".xml",)),
    Format("proiel", "PROIEL XML", (".xml",)),
    Format("webanno", "WebAnno TSV 3", (".tsv",)),
    Format("toolbox", "Toolbox", (".txt", ".tbt", ".sfm"), is_interlinear=True),
    Format("gb4e", "gb4e examples", (".tex",), is_writable=True, is_interlinear=True),
    Format("stanford", "Stanford dependencies", (".txt", ".sd")),
    Format("conll2009", "CoNLL-2009", (".conll",)),
    Format("conll2008", "CoNLL-2008", (".conll",)),
    Format("conllx", "CoNLL-X", (".conllx", ".conll"), is_writable=True),
    Format("corenlp", "CoreNLP columns", (".conll",)),
    Format("spreadsheet", "Spreadsheet", (".csv", ".tsv", ".xlsx"), True, True, True),
    Format("malt", "Malt-TAB", (".tab",)),
    Format("text", "Plain text", (".txt",), False, True, module_name="plain_text"),
)

_CONLLU_START = re.compile(
    r"(?!\s*#FORMAT=)(?:#.*+\n|\n)*?(?:#\s*global\.columns|[0-9][-.0-9]*+(?:\t[^\t\n]*+){9}(?:\n|\Z))"
)
_CSV_ROW = re.compile(r'^[,;]?"?(?:[0-9]+|ID)"?([,;])(?:[^\n]*?\1){8}', re.MULTILINE)
_HEADING_ROW = re.compile(r"^\W*ID\W+FORM\W+LEMMA", re.MULTILINE | re.IGNORECASE)


def get_format(name: str, is_output: bool = False) -> Format:
    """Return the readable format called `name`, or the writable one if `is_output`."""
    candidates = [f for f in FORMATS if (f.is_writable if is_output else f.is_readable)]
    key = re.sub(r"[\W_]", "", name.lower())
    for candidate in candidates:
        if key == candidate.name:
            return candidate
    by_suffix = [each for each in candidates if f".{key}" in each.suffixes]
    if len(by_suffix) == 1:
        return by_suffix[0]
    names = ", ".join(each.name for each in candidates)
    raise InputError(
        f"cannot {'write' if is_output else 'read'} format {name!r}; use one of {names}"
    )


def detect_text_format(text: str) -> Format | None:
    """Return the format of `text`, or None if it is prose or empty."""
    return _detect_format(Source.from_text(text[: 1 << 17]).prefix)


def detect_file_format(path: StrPath, encoding: str = "utf-8") -> Format | None:
    """Return the format of the regular file `path` or of "-", or None if it is prose or empty."""
    return _detect_format(Source([peek_bytes(path)], path, encoding).prefix)


def requires_import(path: StrPath, encoding: str = "utf-8") -> bool:
    """Return whether the file at `path` is in a format that saving must not write CoNLL-U over."""
    prefix = Source([peek_bytes(path)], path, encoding).prefix
    detected = _detect_format(prefix)
    return _is_spreadsheet_export(prefix) if detected is CONLLU else detected is not None


def validate_not_imported(path: StrPath) -> None:
    """Raise `InputError` if writing CoNLL-U to `path` would replace a file in another format."""
    if Path(path).is_file() and requires_import(path):
        message = "the file is not CoNLL-U and is never written over; choose a new .conllu name"
        raise InputError(message, path)


def read_treebank(
    path: StrPath,
    encoding: str = "utf-8",
    strict: bool = True,
    options: ImportOptions | None = None,
) -> TreebankFile:
    """Read the file at `path`, or standard input for "-", in any readable format.

    Without `strict`, an unreadable CoNLL-U sentence is kept as text.
    """
    return _read_source(Source.from_path(path, encoding), strict, options or ImportOptions())


def read_treebank_text(
    text: str,
    strict: bool = True,
    name: StrPath | None = None,
    options: ImportOptions | None = None,
) -> TreebankFile:
    """Like `read_treebank`, for `text` in memory. Error messages use `name` as the file name."""
    return _read_source(Source.from_text(text, name), strict, options or ImportOptions())


def write_treebank(sentences: Sequence[Sentence], output_format: Format) -> Iterator[str]:
    """Yield the text of a file in the writable `output_format`."""
    if output_format is CONLLU:
        return writer.iter_serialized(writer.unify_layout(sentences))
    chunks: Iterator[str] = output_format.load_module().write_sentences(sentences)
    return chunks


def _detect_format(prefix: str) -> Format | None:
    if _CONLLU_START.match(prefix):
        return CONLLU
    for candidate in FORMATS[1:] if prefix.strip() else ():
        if candidate.is_readable and candidate.load_module().detect_format(prefix):
            return candidate
    if UNSUPPORTED.load_module().detect_format(prefix):
        return UNSUPPORTED
    try:
        return CONLLU if reader.read_text(prefix, strict=False).sentences else None
    except InputError:
        return None


def _is_spreadsheet_export(prefix: str) -> bool:
    """Return whether CoNLL-U's ten columns have commas between them, or a heading row."""
    return not _CONLLU_START.match(prefix) and bool(
        _HEADING_ROW.search(prefix[:2000]) or ("\t" not in prefix and _CSV_ROW.search(prefix))
    )


def _read_source(source: Source, strict: bool, options: ImportOptions) -> TreebankFile:
    name = options.format_name
    source_format = get_format(name) if name else _detect_format(source.prefix)
    if source_format is None or source_format is CONLLU:
        return _read_conllu(source, strict, is_recognized=source_format is CONLLU)
    report = ImportReport(source_format.title, Counter({"sentence": 0, "word": 0}))
    sentences = source_format.load_module().read_sentences(source, options, report)
    file = TreebankFile(
        None if source.name is None else Path(source.name),
        list(_validate_sentences(sentences, source, report)),
        format_name=source_format.name,
        is_imported=True,
        report=report,
    )
    if not file.sentences:
        reasons = "".join(f"; {line}" for line in report.format_lines()[1:])
        raise source.create_error(f"read as {source_format.title}, it has no sentences{reasons}")
    file.notes = report.format_lines()
    return file


def _read_conllu(source: Source, strict: bool, is_recognized: bool) -> TreebankFile:
    try:
        file = reader.read_chunks(source.iter_text(), strict, source.name)
    except InputError as error:
        if is_recognized or isinstance(error, EncodingError) or "not CoNLL-U" not in error.message:
            raise
        message = (
            "not CoNLL-U or any other supported format: this looks like plain text, which "
            "`annotator parse` splits into sentences and words"
        )
        raise source.create_error(message, error.line) from None
    file.is_imported = _is_spreadsheet_export(source.prefix)
    return file


def _validate_sentences(
    sentences: Iterable[Sentence], source: Source, report: ImportReport
) -> Iterator[Sentence]:
    """Count `sentences` and make their ids unique."""
    id_counts: Counter[str | None] = Counter()
    for sentence in sentences:
        sent_id = unique_id = sentence.sent_id
        if sentence.fault:
            raise source.create_error(f"sentence {sent_id}: {sentence.fault}")
        while unique_id in id_counts:
            id_counts[sent_id] += 1
            unique_id = f"{sent_id}-{id_counts[sent_id]}"
        id_counts[unique_id] = 1
        if unique_id != sent_id:
            report.add_problem("repeated ids, given a suffix", str(sent_id))
        report.counts["sentence"] += 1
        report.counts["word"] += len(sentence.words)
        yield sentence.with_meta("sent_id", unique_id)
