"""Helpers for the tests of the readers."""

from pathlib import Path

from annotator.formats.options import ANY_FORMAT, ImportOptions
from annotator.formats.registry import read_treebank_text
from annotator.treebank import fields

CASES = Path(__file__).parent / "cases" / "formats"


def import_text(text, tiers=None, **options):
    return read_treebank_text(
        text, options=ImportOptions(tiers={ANY_FORMAT: tiers or {}}, **options)
    )


def import_sentence(text, **options):
    (sentence,) = import_text(text, **options).sentences
    return sentence


def join_cells(sentence, name):
    """Return a column, or a MISC key with `_` where it is absent, separated by spaces."""
    if name.islower():
        return " ".join(getattr(row, name) for row in sentence.rows)
    return " ".join(fields.get_value(row.misc, name) or "_" for row in sentence.rows)
