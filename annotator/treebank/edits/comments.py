"""Declare how each sentence comment behaves when sentences are joined, split or deleted.

An undeclared key loses nothing: splitting copies it to both halves, and joining lists its distinct
values in one comment.
"""

import re
from collections.abc import Callable, Sequence

from annotator.treebank import fields, text_sync
from annotator.treebank.edits.misc_items import BEGIN_KEY, BOUNDARY_KEYS, END_KEY, select_time
from annotator.treebank.sentence import Row, Sentence

TIMECODE_KEY = "sent_timecode"
ID_KEYS = ("sent_id", "source_sent_id")

_BOUNDARY = re.compile(r"(newdoc|newpar)(?:\s+id)?")
_DOCUMENT_KEY = re.compile(r"global\..*|meta::.*|newdoc[ _].*|(original_)?generator|udpipe_.*")
_PARAGRAPH_KEY = re.compile(r"newpar[ _].*")
# Other renderings of the sentence's text. The aligned ones have one item per token.
_ALIGNED_TEXT_KEY = re.compile(r"translit|gloss|(morphemic|phonetic)_text")
_RUNNING_TEXT_KEY = re.compile(
    rf"text[_\[].+|.+_text|translation.*|macrosyntax|{_ALIGNED_TEXT_KEY.pattern}"
)
_FIRST_ONLY_KEYS = (*ID_KEYS, "parallel_id", "note", "flag")
_TIMECODE = re.compile(r"([0-9.]+)(\s*[-,; ]\s*)([0-9.]+)")
_DIVIDE_FLAG = "divide between this sentence and the next: "


def get_undivided_comment_keys(sentence: Sentence) -> list[str]:
    """Return the keys of the comments, such as translations, that a split cannot divide."""
    keys = dict.fromkeys(map(fields.get_key, sentence.comments))
    return [
        key
        for key in keys
        if _RUNNING_TEXT_KEY.fullmatch(key)
        and sentence.meta(key)
        and not _get_aligned_items(sentence, key)
    ]


def split_comments(
    sentence: Sentence, first: Sentence, second: Sentence
) -> tuple[Sentence, Sentence]:
    """Return the halves `first` and `second` of `sentence` with their share of its comments.

    `# text` and the IDs are left to the caller. A translation stays on the first half, which is
    flagged so that the user divides it.
    """
    second = second.with_comments(filter(_is_copied_on_split, sentence.comments))
    token_count = len(first.tokens)
    for key in dict.fromkeys(map(fields.get_key, sentence.comments)):
        if items := _get_aligned_items(sentence, key):
            first = first.with_meta(key, " ".join(items[:token_count]))
            second = second.with_meta(key, " ".join(items[token_count:]))
    if timecode := _TIMECODE.fullmatch(sentence.meta(TIMECODE_KEY) or ""):
        begin, separator, end = timecode.groups()
        first_end = _select_word_time(first, END_KEY, max) or end
        second_begin = _select_word_time(second, BEGIN_KEY, min) or begin
        first = first.with_meta(TIMECODE_KEY, begin + separator + first_end)
        second = second.with_meta(TIMECODE_KEY, second_begin + separator + end)
    if (keys := get_undivided_comment_keys(sentence)) and first.meta("flag") is None:
        first = first.with_meta("flag", _DIVIDE_FLAG + ", ".join(keys))
    return first, second


def merge_comments(first: Sentence, second: Sentence) -> list[str]:
    """Return the comments of the sentence that joins `first` and `second`, except `# text`."""
    merged = first
    if (first.meta("flag") or "").startswith(_DIVIDE_FLAG):
        merged = merged.with_meta("flag", None)
    for comment in second.comments:
        key, value = fields.get_key(comment), comment.partition("=")[2].strip()
        current = merged.meta(key)
        if key in (*ID_KEYS, "parallel_id", "text") or _BOUNDARY.fullmatch(key):
            continue
        if current and _RUNNING_TEXT_KEY.fullmatch(key):
            merged = merged.with_meta(key, f"{current} {value}".strip())
        elif comment in merged.comments:
            continue
        elif not current or key == "note":
            merged = merged.with_comments([*merged.comments, comment])
        elif key not in ("parser", "unverified") and not key.startswith("global."):
            merged = merged.with_meta(key, _merge_values(key, current, value))
    return list(merged.comments)


def move_boundaries_to_token(sentence: Sentence) -> Sentence:
    """Record the document or paragraph start of `sentence` in the MISC of its first token."""
    token = sentence.tokens[0]
    misc = token.misc
    for comment in sentence.comments:
        if boundary := _BOUNDARY.fullmatch(fields.get_key(comment)):
            identifier = comment.partition("=")[2].strip().replace("|", "/")
            if boundary[1] == "newdoc":
                misc = fields.set_sorted_value(misc, "NewDoc", identifier or "Yes")
            else:
                misc = fields.set_sorted_value(misc, "NewPar", "Yes")
                misc = fields.set_sorted_value(misc, "NewParId", identifier or None)
    return _replace_row(sentence, token._replace(misc=misc))


def move_boundaries_to_comments(first: Sentence, second: Sentence) -> tuple[Sentence, Sentence]:
    """Invert `move_boundaries_to_token` for `second`, which follows `first`."""
    token = second.tokens[0]
    document, paragraph, paragraph_id = (fields.get_value(token.misc, k) for k in BOUNDARY_KEYS)
    comments = []
    if document:
        comments.append("# newdoc" if document == "Yes" else f"# newdoc id = {document}")
    if paragraph == "Yes":
        comments.append(f"# newpar id = {paragraph_id}" if paragraph_id else "# newpar")
    if not comments:
        return first, second
    items = (i for i in fields.split_items(token.misc) if fields.get_key(i) not in BOUNDARY_KEYS)
    second = _replace_row(second, token._replace(misc=fields.join_items(items)))
    # UD forbids `SpaceAfter=No` at the end of a paragraph.
    first = _replace_row(first, text_sync.with_space_after(first.tokens[-1], True))
    return first, second.with_comments([*comments, *second.comments])


def transfer_boundary_comments(deleted: Sentence, following: Sentence) -> Sentence:
    """Return `following` with the document and paragraph comments of `deleted` that it lacks."""
    own_keys = set(map(fields.get_key, following.comments))
    own_levels = {match[1] for match in map(_BOUNDARY.fullmatch, own_keys) if match}

    def is_inherited(key: str) -> bool:
        if key.startswith("global."):
            return key not in own_keys
        if key == "newpar" or _PARAGRAPH_KEY.fullmatch(key):
            return not own_levels
        is_document_key = key == "newdoc" or bool(_DOCUMENT_KEY.fullmatch(key))
        return is_document_key and "newdoc" not in own_levels and key not in own_keys

    inherited = [comment for comment in deleted.comments if is_inherited(fields.get_key(comment))]
    return following.with_comments([*inherited, *following.comments])


def _is_copied_on_split(comment: str) -> bool:
    key = fields.get_key(comment)
    patterns = _BOUNDARY, _DOCUMENT_KEY, _PARAGRAPH_KEY, _RUNNING_TEXT_KEY
    return (
        "=" in comment
        and key not in _FIRST_ONLY_KEYS
        and not any(pattern.fullmatch(key) for pattern in patterns)
    )


def _get_aligned_items(sentence: Sentence, key: str) -> list[str]:
    items = (sentence.meta(key) or "").split() if _ALIGNED_TEXT_KEY.fullmatch(key) else []
    return items if len(items) == len(sentence.tokens) else []


def _select_word_time(sentence: Sentence, key: str, select: Callable[..., str]) -> str | None:
    values = (fields.get_value(row.misc, key) for row in sentence.rows)
    return select_time([value for value in values if value], select)


def _merge_values(key: str, first: str, second: str) -> str:
    if key == TIMECODE_KEY:
        left, right = _TIMECODE.fullmatch(first), _TIMECODE.fullmatch(second)
        if left and right:
            begin = select_time([left[1], right[1]], min)
            end = select_time([left[3], right[3]], max)
            if begin and end:
                return begin + left[2] + end
    if key == "timestamp" and (latest := select_time([first, second], max)):
        return latest
    return first if not second or second in first.split(", ") else f"{first}, {second}"


def _replace_row(sentence: Sentence, new_row: Row) -> Sentence:
    rows: Sequence[Row] = [new_row if row.id == new_row.id else row for row in sentence.rows]
    return sentence.with_rows(rows)
