"""Read the columns of CoreNLP's `conll` output: index, word, lemma, tag, entity, head, relation."""

from collections.abc import Iterator

from annotator.formats import tables
from annotator.formats.building import format_misc
from annotator.formats.options import ImportOptions
from annotator.formats.report import ImportReport
from annotator.formats.source import Source
from annotator.treebank.sentence import Row, Sentence


def detect_format(prefix: str) -> bool:
    def matches(cells: list[str]) -> bool:
        has_arc = len(cells) in (6, 7) and tables.is_number(cells[-2])
        return has_arc or (len(cells) == 7 and cells[5:] == ["_", "_"])

    table = tables.sample_rows(prefix)
    return (
        tables.is_numbered(table)
        and tables.holds_mostly(table, matches)
        and all(len(cells) < 10 for cells in table)
    )


def read_sentences(
    source: Source, options: ImportOptions, report: ImportReport
) -> Iterator[Sentence]:
    for number, block in enumerate(tables.iter_blocks(source), 1):
        tables.validate_width(source, block, 6, 7)
        rows = []
        for word_id, form, lemma, tag, *entity, head, deprel in block.table:
            misc = format_misc({"NER": entity[0]} if set(entity) - {"O", "_"} else {})
            if misc != "_":
                report.kept["named entities"] = "NER"
            rows.append(Row(word_id, form, lemma, xpos=tag, head=head, deprel=deprel, misc=misc))
        yield tables.build_block_sentence(source, block, rows, number)
