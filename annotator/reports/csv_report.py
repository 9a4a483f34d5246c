"""CSV output, with user text escaped against formula injection."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter

from annotator.reports.differences import find_sentence_differences
from annotator.reports.tables import Table, TableCell
from annotator.scoring.bootstrap import Interval
from annotator.scoring.pairwise import PairAgreement


def format_metrics_csv(tables: Iterable[Table], notes: Iterable[str]) -> str:
    """Return CSV in long format: one metric value per row."""
    rows: list[Sequence[TableCell]] = [("table", "row", "column", "value")]
    for table in tables:
        for name, *cells in table.rows:
            for column, cell in zip(table.header[1:], cells, strict=True):
                if isinstance(cell, Interval):
                    rows.append((table.title, str(name), f"{column}, low", cell.low))
                    rows.append((table.title, str(name), f"{column}, high", cell.high))
                elif cell is not None:
                    rows.append((table.title, str(name), column, cell))
    rows += [("Notes", str(number), "Text", note) for number, note in enumerate(notes, 1)]
    return format_csv(rows)


def format_differences_csv(pairs: Iterable[PairAgreement]) -> str:
    """Return CSV with one row per differing arc, and one per other differing value."""
    return format_csv(_build_difference_rows(pairs))


def _build_difference_rows(pairs: Iterable[PairAgreement]) -> Iterator[Sequence[TableCell]]:
    yield (
        *("first", "second", "sent_id", "word", "form"),
        *("first_head", "first_deprel", "second_head", "second_deprel", "text"),
        *("column", "first_value", "second_value"),
    )
    for pair in pairs:
        for index, ours, theirs, arc_words, values in find_sentence_differences(
            pair, pair.find_differing_segments()
        ):
            location = pair.first.name, pair.second.name, ours.sent_id or index + 1
            arcs = [
                (word, ("arc", *(":".join(side.words[word - 1][6:8]) for side in (ours, theirs))))
                for word in arc_words
            ]
            for word, difference in sorted([*arcs, *values], key=itemgetter(0)):
                row, other_row = ours.words[word - 1], theirs.words[word - 1]
                yield (
                    *location,
                    word,
                    row.form,
                    *row[6:8],
                    *other_row[6:8],
                    ours.text,
                    *difference,
                )


def format_csv(rows: Iterable[Sequence[TableCell]]) -> str:
    stream = io.StringIO()
    writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_format_value, row) for row in rows)
    return stream.getvalue()


def _format_value(value: TableCell) -> TableCell:
    """Round numbers. Prefix an apostrophe to text that a spreadsheet would evaluate."""
    if isinstance(value, str):
        return "'" + value if value.lstrip()[:1] in ("=", "+", "-", "@") else value
    return round(value, 4) if isinstance(value, float) else value
