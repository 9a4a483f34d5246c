"""Applying an analysis to a sentence, and describing what that changed."""

from collections.abc import Collection, Iterator, Mapping
from statistics import fmean

from annotator.editor.assistance.confidence import ARC_COLUMNS, is_same_arc
from annotator.treebank import provenance
from annotator.treebank.edits import cell_edits
from annotator.treebank.sentence import Row, Sentence
lazy from annotator.parser.analysis import Analysis

MIN_TRUSTED_LAS = 50
"""A model that is measured at this LAS or above always proposes whole trees."""
_MIN_MEAN_CONFIDENCE = 0.4
_MIN_CELL_CONFIDENCE = 0.5
_TAG_COLUMNS = frozenset(("upos", "xpos", "feats", "lemma"))


def apply_analysis(
    sentence: Sentence, analysis: Analysis, parser_name: str, fill_deps: bool, is_trusted: bool
) -> Sentence:
    """Write `analysis` to the unprotected cells of `sentence`.

    If the model is not trusted and expects most of the sentence to be wrong, only the confident
    cells are written. A cell that is already shown with the same value is never withdrawn.
    """
    parsed = provenance.apply_parse(
        sentence, analysis.cells, parser_name, is_user_initiated=True, fill_deps=fill_deps
    )
    if is_trusted or parsed == sentence:
        return parsed
    protected = provenance.get_protected_columns(sentence)
    free = [index for index, columns in enumerate(protected) if "head" not in columns]
    if not free or fmean(analysis.confidence[index] for index in free) >= _MIN_MEAN_CONFIDENCE:
        return parsed
    words = []
    for index, (old, new) in enumerate(zip(sentence.words, parsed.words, strict=True)):
        withheld: set[str] = set()
        is_new_arc = index in free and old.head != new.head
        if is_new_arc and analysis.confidence[index] < _MIN_CELL_CONFIDENCE:
            withheld |= {*ARC_COLUMNS, "deps"}
        if old.upos != new.upos and analysis.tag_probabilities[index].max() < _MIN_CELL_CONFIDENCE:
            withheld |= _TAG_COLUMNS
        words.append(new.with_cells(**dict.fromkeys(withheld - protected[index], "_")))
    return provenance.write_checksum(parsed.with_words(words))


def apply_alternative_parse(
    sentence: Sentence, alternative: Analysis, parser_name: str
) -> Sentence:
    """Apply a parse that the user selected, pinning the existing arcs that it changes."""
    chosen: dict[tuple[cell_edits.NodeId, str], str] = {}
    is_parsable = provenance.can_parser_modify(sentence)
    for word, cells in zip(sentence.words, alternative.cells, strict=True):
        if not (is_same_arc(word, cells) or (is_parsable and word.head == "_")):
            chosen |= {(word.id, column): cells[column] for column in ("head", "deprel")}
    edited = cell_edits.set_cells(sentence, chosen)
    return provenance.apply_parse(edited, alternative.cells, parser_name)


def find_changed_cells(before: Sentence, after: Sentence) -> dict[int, list[str]]:
    """Return the columns that differ, by word, between two annotations of the same words."""
    columns = [column for column in provenance.PINNABLE if column != "deps"]
    return {
        number: changed
        for number, (old, new) in enumerate(zip(before.words, after.words, strict=True), 1)
        if (changed := [c for c in columns if getattr(old, c) != getattr(new, c)])
    }


def describe_changed_cells(
    before: Sentence, after: Sentence, changed: Mapping[int, Collection[str]]
) -> Iterator[str]:
    """Yield one line per word of `changed`, such as `“super”: XPOS JJ → NN`."""
    for number, columns in changed.items():
        old, new = before.words[number - 1], after.words[number - 1]
        if columns:
            yield f"“{new.form}”: " + ", ".join(_describe_cell(old, new, c) for c in columns)


def _describe_cell(old: Row, new: Row, column: str) -> str:
    old_value, new_value = getattr(old, column), getattr(new, column)
    if column == "feats":
        old_items, new_items = (set(value.split("|")) - {"_"} for value in (old_value, new_value))
        old_value = "|".join(sorted(old_items - new_items)) or "_"
        new_value = "|".join(sorted(new_items - old_items)) or "_"
    return f"{column.upper()} {old_value} → {new_value}"
