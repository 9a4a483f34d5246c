"""The first parse that the user saw of each sentence, stored so that its parser can be scored.

`.annotator/first-seen/NAME` is plain CoNLL-U, in the order in which the parses were shown.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

from annotator.project.storage import get_sidecar_directory
from annotator.treebank import provenance
from annotator.treebank.columns import PLAIN
from annotator.treebank.sentence import Sentence

VERSION = "1"
_VERSION_KEY = "first_seen_format"
# The store is meant to be committed, and git on Windows checks it out with CR LF.
_SENTENCE_TERMINATORS = (b"\n\n", b"\n\r\n")


class InitialParseStore:
    """The store of one data file. Without a path it is in memory until `relocate_store`."""

    def __init__(self, data_path: Path | None) -> None:
        self.data_path = data_path
        self._parses = _read_parses(data_path) if data_path else {}

    def __iter__(self) -> Iterator[Sentence]:
        return iter(self._parses.values())

    def get_parse(self, sentence: Sentence) -> Sentence | None:
        return self._parses.get(get_sentence_identity(sentence))

    def record_parse(self, sentence: Sentence) -> None:
        """Store a parse unless there is an earlier one. After an `OSError` it stays in memory."""
        if get_sentence_identity(sentence) not in self._parses and _is_unedited_parse(sentence):
            stored = sentence.with_layout(PLAIN).with_meta(_VERSION_KEY, VERSION)
            self._parses[get_sentence_identity(sentence)] = stored
            self._append_parses([stored])

    def relocate_store(self, data_path: Path) -> None:
        """Copy the parses to the store of `data_path`, after the file was saved under that name."""
        self.data_path, existing = data_path, _read_parses(data_path)
        missing = [parse for key, parse in self._parses.items() if key not in existing]
        self._parses |= existing
        self._append_parses(missing)

    def _append_parses(self, parses: list[Sentence]) -> None:
        if self.data_path and parses:
            get_sidecar_directory(self.data_path, create=True)
            path = get_store_path(self.data_path)
            path.parent.mkdir(exist_ok=True)
            with path.open("a+b") as stream:
                stream.seek(max(0, stream.tell() - 3))
                if not stream.read().endswith(_SENTENCE_TERMINATORS):  # Truncated by a crash.
                    stream.seek(0)
                    content = stream.read()
                    sentence_ends = (
                        content.rindex(end) + len(end)
                        for end in _SENTENCE_TERMINATORS
                        if end in content
                    )
                    stream.truncate(max(sentence_ends, default=0))
                stream.write("".join(parse.source for parse in parses).encode())


def get_sentence_identity(sentence: Sentence) -> tuple[str, str]:
    """Return a key that is invariant under annotation, reordering and retokenization."""
    return sentence.sent_id or "", "".join(sentence.text.split())


def get_store_path(data_path: Path) -> Path:
    return get_sidecar_directory(data_path) / "first-seen" / data_path.name


def pair_with_initial_parses(
    sentences: Iterable[Sentence], stores: Iterable[InitialParseStore]
) -> list[tuple[Sentence, Sentence]]:
    """Pair each accepted sentence with its initial parse, in the order of the stores."""
    accepted = {
        get_sentence_identity(sentence): sentence
        for sentence in sentences
        if provenance.get_status(sentence) and provenance.is_manual(sentence)
    }
    return [
        (accepted[get_sentence_identity(parse)], parse)
        for store in stores
        for parse in store
        if get_sentence_identity(parse) in accepted
    ]


def _is_unedited_parse(sentence: Sentence) -> bool:
    """Return whether no arc is manual. Manual arcs would inflate the parser's score."""
    return (
        provenance.is_predicted(sentence)
        and provenance.has_full_tree(sentence)
        and not any(
            pins & {"head", "deprel"} for pins in provenance.get_protected_columns(sentence)
        )
    )


def _read_parses(data_path: Path) -> dict[tuple[str, str], Sentence]:
    try:
        text = get_store_path(data_path).read_bytes().decode(errors="replace").replace("\r\n", "\n")
    except OSError:
        return {}
    parses: dict[tuple[str, str], Sentence] = {}
    for source in text.split("\n\n")[:-1]:
        parse = Sentence(source.lstrip("\n"))
        if parse.meta(_VERSION_KEY) == VERSION:
            parses.setdefault(get_sentence_identity(parse), parse)
    return parses
