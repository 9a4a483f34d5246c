"""Streaming conversion of raw text to CoNLL-U sentences, from which the text can be restored."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from annotator.parser.tokenizer import layout, rules
from annotator.parser.tokenizer.affix_rules import Words
from annotator.parser.tokenizer.cleanup import CleanedText, normalize_text
from annotator.parser.tokenizer.model import Tokenizer
from annotator.parser.tokenizer.sentence_features import Flags
from annotator.treebank.sentence import Sentence

Mode = Literal["running", "lines", "tokenized"]
"""Running text; one sentence per line; one sentence per line with spaces between its words."""
MODES: tuple[Mode, ...] = get_args(Mode)

BLOCK_SIZE = 60_000
MAX_SENTENCE_TOKENS = 400
"""Running text is split after at most this many tokens, so that it can be parsed."""
COMPOSED_WARNING = "decomposed accents were composed (Unicode NFC), as CoNLL-U requires"
_LOOKAHEAD = 100
_BLANK = "\t_" * 7
_ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n", "|": r"\p", "\\": "\\\\"}


def tokenize_text(
    chunks: Iterable[str],
    tokenizer: Tokenizer | None,
    mode: Mode = "running",
    *,
    word_characters: str = "",
    id_prefix: str = "",
    first_id: int = 1,
    report_warning: Callable[[str], object] = lambda _: None,
) -> Iterator[Sentence]:
    """Split the concatenation of `chunks` into sentences, by rule if `tokenizer` is None.

    `word_characters` stay inside words.
    """
    if mode not in MODES:
        raise ValueError(f"mode must be one of {', '.join(MODES)}; got {mode!r}")
    splitter = _BlockSplitter(tokenizer, mode, word_characters)
    number = first_id
    opens_paragraph = True
    for block, last_indices in splitter.iter_blocks(chunks):
        multiwords = {}
        if tokenizer and mode != "tokenized":
            ends = block.sentence_ends.tolist()
            multiwords = tokenizer.multiwords.expand_tokens(block.forms, ends, word_characters)
        start = 0
        for last in last_indices:
            comments = "# newpar\n" * opens_paragraph + f"# sent_id = {id_prefix}{number}\n"
            yield Sentence(comments + _format_body(block, range(start, last + 1), multiwords))
            opens_paragraph = bool(block.paragraph_ends[last])
            start = last + 1
            number += 1
    if splitter.has_composed:
        report_warning(COMPOSED_WARNING)


@dataclass(frozen=True)
class _Block:
    """A tokenized part of the text. `spaces` holds the white space after each token."""

    cleaned: CleanedText
    starts: list[int]
    forms: list[str]
    spaces: list[str]
    original_forms: Mapping[int, str]
    paragraph_ends: Flags
    sentence_ends: Flags


@dataclass
class _BlockSplitter:
    tokenizer: Tokenizer | None
    mode: Mode
    word_characters: str
    has_composed: bool = False

    def iter_blocks(self, chunks: Iterable[str]) -> Iterator[tuple[_Block, list[int]]]:
        """Yield each block with those of its sentence ends that later text cannot change."""
        buffered: list[str] = []
        size, required_size = 0, BLOCK_SIZE
        for chunk in (c[i : i + BLOCK_SIZE] for c in chunks for i in range(0, len(c), BLOCK_SIZE)):
            buffered.append(chunk)
            size += len(chunk)
            while size >= required_size:
                text = self._join_chunks(buffered)
                block = self._split_block(text[:required_size])
                last_indices = _find_final_ends(block)
                if not last_indices:
                    required_size *= 2  # One sentence fills the block.
                    continue
                yield block, last_indices
                consumed = block.cleaned.to_original_offset(block.starts[last_indices[-1] + 1])
                buffered = [text[consumed:]]
                size, required_size = len(buffered[0]), BLOCK_SIZE
        block = self._split_block(self._join_chunks(buffered))
        block.sentence_ends[-1:] = True
        yield block, np.flatnonzero(block.sentence_ends).tolist()

    def _join_chunks(self, chunks: list[str]) -> str:
        text = "".join(chunks)
        self.has_composed |= not unicodedata.is_normalized("NFC", text)
        return normalize_text(text)

    def _is_known_word(self, form: str) -> bool:
        return self.tokenizer is not None and self.tokenizer.multiwords.is_known_word(form)

    def _split_block(self, original: str) -> _Block:
        breaks = list(layout.classify_line_breaks(original)) if self.mode == "running" else []
        cleaned = CleanedText(original, breaks, self._is_known_word)
        text = cleaned.text
        if self.mode == "tokenized":
            spans = rules.split_at_spaces(text)
        elif self.tokenizer:
            # A word that contains a space may have been wrapped at that space.
            wraps = [cleaned.to_cleaned_offset(b.offset) - 1 for b in breaks if b.is_line_full]
            unwrapped = _replace_line_breaks(text, wraps)
            spans = self.tokenizer.find_token_spans(unwrapped, self.word_characters)
        else:
            spans = rules.split_tokens_by_rule(text, self.word_characters)
        intentional = [cleaned.to_cleaned_offset(b.offset) for b in breaks if b.is_intentional]
        starts, stops = [*spans[:, 0].tolist(), len(text)], spans[:, 1].tolist()
        forms = [text[a:b].replace("\n", " ") for a, b in zip(starts, stops, strict=False)]
        spaces = [text[stop:start] for stop, start in zip(stops, starts[1:], strict=True)]
        paragraph_ends = layout.mark_paragraph_ends(text, spans)
        if self.mode == "running":
            ends = paragraph_ends | layout.mark_tokens_before(intentional, spans)
            spaced = np.array([bool(space) for space in spaces], dtype=np.bool_)
            if self.tokenizer:
                scores = self.tokenizer.score_sentence_ends(forms, spaced, ends)
            else:
                scores = rules.mark_sentence_ends_by_rule(forms, spaced).astype(np.float32)
            ends |= scores > 0
            layout.attach_footnote_marks(text, spans, ends)
            _split_long_sentences(ends, scores)
        else:
            ends = paragraph_ends | layout.mark_line_ends(text, spans)
        original_forms = cleaned.find_changed_tokens(starts, stops, forms)
        return _Block(cleaned, starts, forms, spaces, original_forms, paragraph_ends, ends)


def _replace_line_breaks(text: str, offsets: Iterable[int]) -> str:
    """Return `text` with a space for each line feed at one of `offsets`."""
    characters = list(text)
    for offset in offsets:
        if characters[offset] == "\n":
            characters[offset] = " "
    return "".join(characters)


def _find_final_ends(block: _Block) -> list[int]:
    """Return the sentence ends before the lookahead, up to a paragraph end if one is near."""
    limit = max(0, len(block.forms) - _LOOKAHEAD)
    paragraphs = np.flatnonzero(block.paragraph_ends[:limit])
    if len(paragraphs) and paragraphs[-1] > limit // 2:
        limit = paragraphs[-1] + 1
    last_indices: list[int] = np.flatnonzero(block.sentence_ends[:limit]).tolist()
    return last_indices


def _split_long_sentences(ends: Flags, scores: NDArray[np.float32]) -> None:
    """End each overlong sentence at its best-scoring token; among equals, at the last."""
    stops = np.concatenate([[-1], np.flatnonzero(ends), [len(ends) - 1]])
    for index in np.flatnonzero(np.diff(stops) > MAX_SENTENCE_TOKENS):
        last = stops[index]
        while stops[index + 1] - last > MAX_SENTENCE_TOKENS:
            window = scores[last + 1 + MAX_SENTENCE_TOKENS // 10 : last + 1 + MAX_SENTENCE_TOKENS]
            last += MAX_SENTENCE_TOKENS - np.argmax(window[::-1])
            ends[last] = True


def _format_body(block: _Block, indices: range, multiwords: Mapping[int, Words]) -> str:
    """Return the `# text` line and the rows. MISC records the white space and changed spellings."""
    text, rows = [], []
    number = 1
    for index in indices:
        form, space = block.forms[index], block.spaces[index]
        text.append(form + " " if space else form)
        items = []
        if index in block.original_forms:
            items.append(f"OrigText={_escape_text(block.original_forms[index])}")
        if space != " ":
            items.append(f"SpacesAfter={_escape_text(space)}" if space else "SpaceAfter=No")
        if index == 0 and (leading := block.cleaned.text[: block.starts[0]]):
            items.append(f"SpacesBefore={_escape_text(leading)}")
        misc = "|".join(items) or "_"
        if words := multiwords.get(index):
            rows.append(f"{number}-{number + len(words) - 1}\t{form}{_BLANK}\t{misc}\n")
            rows += [f"{number + i}\t{word}{_BLANK}\t_\n" for i, word in enumerate(words)]
            number += len(words)
        else:
            rows.append(f"{number}\t{form}{_BLANK}\t{misc}\n")
            number += 1
    return f"# text = {''.join(text).rstrip()}\n{''.join(rows)}\n"


def _escape_text(text: str) -> str:
    return "".join(_ESCAPES.get(c) or (f"\\u{ord(c):04X}" if c.isspace() else c) for c in text)
