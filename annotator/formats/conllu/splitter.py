"""Split a stream of text into sentences without parsing them.

One regular expression and a few substring searches establish that a block needs no repair, which
makes opening fast. Other blocks go to `repairs` with the adjacent blocks that they may belong to.
"""

import re
from collections.abc import Iterable, Iterator

from annotator.formats.conllu.repairs import LocatedSentence, Repairer, RepairLog
from annotator.runtime.errors import InputError
from annotator.treebank.limits import MAX_LINE_CHARACTERS
from annotator.treebank.sentence import Sentence

# Comments, then lines that start with a number and a tab, count from 1 just once, and end in
# neither space nor tab. Word 1's HEAD stands for its column, where a spreadsheet may write "2.0".
_REST = r"\t.*+(?<![ \t\xa0])\n"
_WELL_FORMED_BLOCK = re.compile(
    rf"(?:#.*+\n)*+((?:0\.[0-9]++{_REST})*+(?:1-[0-9]++{_REST})?"
    rf"1(?!(?:\t[^\t]*+){{5}}\t[0-9]++\.){_REST}(?:(?!1[-\t])[1-9][-.0-9]*+{_REST})*+)\n"
)
_CONTINUATION = re.compile(r"(?:#.*+\n|\s)*+(?:\Z|(?!1[-\s,;])[1-9])")
_BEFORE_WORDS = re.compile(r'[\s"\ufeff\u200e\u200f]*+(?:#|ID\b|1-|0\.|\Z)')


def split_sentences(chunks: Iterable[str], repairs: RepairLog) -> Iterator[LocatedSentence]:
    """Yield the sentences of the text in `chunks`, including unreadable ones."""
    repairer = Repairer(repairs)
    buffered: list[str] = []
    buffer_is_intact = False
    line = 1

    def flush_buffer() -> Iterator[LocatedSentence]:
        nonlocal line
        first, text = line, "".join(buffered)
        line += text.count("\n")
        buffered.clear()
        if buffer_is_intact:
            repairer.mark_sentence_seen()
            header = repairer.layout.header
            yield LocatedSentence(Sentence(header + text), first - bool(header))
        elif text:
            yield from repairer.iter_sentences(text.removesuffix("\n").split("\n"), first)

    for block in _split_blocks(_normalize_line_ends(chunks, repairs)):
        is_intact = _is_intact(block)
        starts_sentence = is_intact or not _CONTINUATION.match(block)
        if buffered and starts_sentence and (buffer_is_intact or _ends_in_word(buffered[-1])):
            yield from flush_buffer()
        buffer_is_intact = is_intact and not buffered
        buffered.append(block)
    yield from flush_buffer()


def _is_intact(block: str) -> bool:
    match = _WELL_FORMED_BLOCK.fullmatch(block)
    if not match or "global.columns" in block:
        return False
    words = match[1]  # Looking for one character is many times faster than looking for two.
    return not (
        "\t\t" in words or ('"' in words and '\t"""' in words) or (" " in words and " \t" in words)
    )


def _ends_in_word(block: str) -> bool:
    return not _BEFORE_WORDS.match(block.rstrip().rpartition("\n")[2])


def _normalize_line_ends(chunks: Iterable[str], repairs: RepairLog) -> Iterator[str]:
    """Yield the text in `chunks` with LF line ends."""
    carriage_returns = ""
    has_line_feed = False
    for chunk in filter(None, chunks):
        has_line_feed = has_line_feed or "\n" in chunk
        if carriage_returns or "\r" in chunk:
            whole = carriage_returns + chunk
            chunk = whole.rstrip("\r")  # Its LF may be in the next piece.
            carriage_returns = whole[len(chunk) :]
            # A lone CR ends lines only in a file without LF; elsewhere it is a character.
            normalized = re.sub(r"(?<!\r)\r++\n", "\n", chunk.replace("\r\n", "\n"))
            normalized = normalized if has_line_feed else normalized.replace("\r", "\n")
            if normalized != chunk:
                repairs.add("turned Windows or old Mac line ends (CR) into LF")
            chunk = normalized
        yield chunk
    if carriage_returns:
        repairs.add("turned Windows or old Mac line ends (CR) into LF")
        yield "\n" * len(carriage_returns)


def _split_blocks(chunks: Iterable[str]) -> Iterator[str]:
    """Yield the text in `chunks`, split after each blank line."""
    partial_block: list[str] = []
    open_line = 0
    for chunk in chunks:
        open_line = len(chunk) - 1 - chunk.rfind("\n") if "\n" in chunk else open_line + len(chunk)
        if open_line > 2 * MAX_LINE_CHARACTERS:
            raise InputError(
                f"a line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters"
            )
        if partial_block and partial_block[-1].endswith("\n"):
            partial_block[-1], chunk = partial_block[-1][:-1], "\n" + chunk
        *whole, rest = chunk.split("\n\n")
        if whole:
            whole[0] = "".join([*partial_block, whole[0]])
            partial_block = []
            for block in whole:
                yield block + "\n\n"
        partial_block.append(rest)
    if rest := "".join(partial_block):
        yield rest
