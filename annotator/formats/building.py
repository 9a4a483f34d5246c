"""Build well-formed CoNLL-U sentences from the values that a reader extracted."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from annotator.treebank import fields, text_sync
from annotator.treebank.sentence import Row, Sentence
from annotator.treebank.tagset import TagSet

SOURCE_TEXT_KEY = "orig_text"
"""The comment for a source text that the tokens do not spell."""
_CONTROL_CHARACTERS = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f]")


def clean_text(value: str | None) -> str:
    """Return `value` as one line in Unicode form NFC, with single spaces."""
    if not value:
        return ""
    if value.isascii() and value.isalnum():
        return value
    return unicodedata.normalize("NFC", " ".join(_CONTROL_CHARACTERS.sub("", value).split()))


def clean_cell(value: str | None) -> str:
    """Return `value` as a FORM or LEMMA cell."""
    return clean_text(value) or "_"


def clean_label(value: str | None) -> str:
    """Return `value` as a cell of a column that allows no spaces."""
    return clean_text(value).replace(" ", "_") or "_"


def clean_key(name: str) -> str:
    """Return `name` as a comment key or MISC key."""
    return re.sub(r"[\s=|#]+", "_", clean_text(name)).strip("_") or "field"


def to_misc_key(name: str) -> str:
    """Return `name` in the CamelCase of MISC keys: `citation-part` becomes `CitationPart`."""
    parts = re.split(r"[-_.:@]+", clean_key(name))
    return "".join(part[:1].upper() + part[1:] for part in parts) or "Field"


def format_misc(items: Mapping[str, str | None]) -> str:
    """Return the nonempty `items` as a sorted MISC cell. A `|` in a value is written `\\p`."""
    return fields.join_items(
        f"{key}={text}"
        for key in sorted(items, key=str.lower)
        if (text := clean_text(items[key]).replace("|", "\\p"))
    )


def build_sentence(
    rows: Sequence[Row],
    sent_id: str,
    comments: Iterable[tuple[str, str | None]] = (),
    source_text: str | None = None,
    boundaries: Iterable[str] = (),
) -> Sentence:
    """Return a sentence with `sent_id`, a `# text` that its tokens spell, and the `comments`.

    `source_text` determines `SpaceAfter` if the tokens spell it, and is otherwise kept in
    `# orig_text`. `boundaries` are whole comment lines, such as `# newpar`.
    """
    sentence = Sentence.from_rows(rows)
    tokens = sentence.tokens
    source_text = clean_text(source_text)
    gaps = text_sync.find_gaps(source_text, tokens) if source_text and tokens else None
    if gaps is not None:
        unspaced = {token.id for token, gap in zip(tokens[:-1], gaps, strict=False) if not gap}
        rows = [
            row._replace(misc=fields.set_sorted_value(row.misc, "SpaceAfter", "No"))
            if row.id in unspaced
            else row
            for row in rows
        ]
    pairs = [
        ("sent_id", clean_label(sent_id)),
        ("text", sentence.token_text if gaps is None else source_text),
        (SOURCE_TEXT_KEY, source_text if gaps is None else None),
        *comments,
    ]
    lines = [f"# {key} = {text}" for key, value in pairs if (text := clean_text(value))]
    return Sentence.from_rows(rows, [*boundaries, *lines])


def copy_universal_tags(rows: Sequence[Row]) -> list[Row]:
    """Return `rows` with their XPOS as UPOS too, if a format's only tag column holds UD's tags."""
    tags = {row.xpos for row in rows} - {"_"}
    # X and SYM are also Penn Treebank tags.
    is_universal = tags <= TagSet.load_ud().upos.keys() and tags - {"X", "SYM"}
    if not is_universal or any(row.upos != "_" for row in rows):
        return list(rows)
    return [row._replace(upos=row.xpos) for row in rows]


def format_newdoc(identifier: str) -> str:
    return f"# newdoc id = {clean_label(identifier)}" if clean_text(identifier) else "# newdoc"
