"""Metrics as tables, shared by the terminal, CSV, HTML and GUI output."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from annotator.runtime.text import format_count
lazy from annotator.reports.differences import group_value_differences
lazy from annotator.scoring.agreement import Agreement
lazy from annotator.scoring.bootstrap import Interval
lazy from annotator.scoring.columns import ColumnAgreement, format_column_name
lazy from annotator.scoring.evaluation import Evaluation
lazy from annotator.scoring.pairwise import PairAgreement

type TableCell = str | int | float | Interval | None

MEASURE_NAMES = {"uas": "UAS", "las": "LAS", "label_accuracy": "Label accuracy"}
MAX_CONFUSIONS = 15


class Table(NamedTuple):
    """The first cell of each row is its label. Floats are percentages."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[TableCell]]

    def drop_empty_columns(self) -> Table:
        kept = [i for i in range(len(self.header)) if any(r[i] is not None for r in self.rows)]
        rows = [[row[index] for index in kept] for row in self.rows]
        return Table(self.title, [self.header[index] for index in kept], rows)


def format_cell(cell: TableCell) -> str:
    match cell:
        case (low, high):
            return f"{low:.2f}–{high:.2f}"
        case float():
            return f"{cell:.2f}"
        case int():
            return f"{cell:,}"
    return cell or ""


def build_scores_table(evaluation: Evaluation) -> Table:
    rows = [
        (name, score.precision, score.recall, score.f1, score.aligned_accuracy)
        for name, score in evaluation.scores.items()
    ]
    title = f"{evaluation.system.name} against {evaluation.gold.name}"
    return Table(title, ("Metric", "Precision", "Recall", "F1", "Aligned accuracy"), rows)


def build_feature_scores_table(evaluation: Evaluation) -> Table:
    counts = f"In {evaluation.gold.name}", f"In {evaluation.system.name}"
    rows = [
        (name, score.gold, score.system, score.precision, score.recall, score.f1)
        for name, score in evaluation.features.items()
    ]
    return Table("Scores by feature", ("Feature", *counts, "Precision", "Recall", "F1"), rows)


def build_agreement_tables(agreement: Agreement) -> list[Table]:
    is_single_pair = len(agreement.pairs) == 1
    columns = {format_column_name(name): value for name, value in agreement.columns.items()}
    tables = [
        _build_team_table(agreement),
        _build_columns_table("Agreement by column", "Column", columns),
        _build_columns_table("Agreement by feature", "Feature", agreement.features),
        _build_pairs_table("Pairs", agreement.pairs),
        _build_pairs_table("Against the parser", agreement.parser_pairs),
        Table(
            "Blind and pre-annotated sentences",
            ("Begun", "Sentences" if is_single_pair else "Pairs of trees", *MEASURE_NAMES.values()),
            [
                (name, sentence_count, counts.uas, counts.las, counts.label_accuracy)
                for name, sentence_count, counts in agreement.by_origin
            ],
        ),
        Table(
            "Changes to the parse",
            ("Annotator", "Compared with", "Sentences", "Arcs changed in 100"),
            [
                (item.annotator, item.reference_name, item.sentence_count, item.rate)
                for item in agreement.correction_rates
            ],
        ),
    ]
    return [table for table in tables if table.rows]


def _build_team_table(agreement: Agreement) -> Table:
    names = MEASURE_NAMES | {"label_kappa": "Kappa, labels", "upos_kappa": "Kappa, UPOS"}
    values = {metric: agreement.get_mean(metric) for metric in names} | {"alpha": agreement.alpha}
    rows = [
        (names.get(metric, "Alpha, trees"), value, agreement.intervals.get(metric))
        for metric, value in values.items()
        if value is not None
    ]
    sentences = format_count(agreement.sentences, "sentence")
    title = f"Agreement of {len(agreement.annotations)} annotators on {sentences}"
    value_name = "Value" if len(agreement.pairs) == 1 else "Mean of pairs"
    return Table(title, ("Measure", value_name, "95% interval"), rows)


def _build_columns_table(title: str, kind: str, columns: Mapping[str, ColumnAgreement]) -> Table:
    rows = [(name, *column) for name, column in columns.items()]
    return Table(title, (kind, "Words", "Agreement", "Kappa"), rows)


def _build_pairs_table(title: str, pairs: Sequence[PairAgreement]) -> Table:
    header = ("Pair", "Sentences", "Identical", "UAS", "LAS", "LAS, 95%", "Labels")
    rows = [
        (
            *(pair.name, len(pair.segments), pair.identical_count, pair.uas, pair.las),
            *(pair.intervals.get("las"), pair.label_accuracy, pair.label_kappa, pair.upos_kappa),
        )
        for pair in pairs
    ]
    return Table(title, (*header, "Kappa, labels", "Kappa, UPOS"), rows).drop_empty_columns()


def build_breakdown_tables(pair: PairAgreement) -> list[Table]:
    """Precision and recall treat the first annotation of `pair` as gold."""
    counts = f"In {pair.first.name}", f"In {pair.second.name}"
    return [
        Table(f"LAS by {kind}", (kind.capitalize(), *counts, "Precision", "Recall", "F1"), rows)
        for kind, rows in pair.breakdown.get_class_scores().items()
    ]


def build_confusion_tables(pair: PairAgreement) -> list[Table]:
    label_rows = [
        (f"{first} / {second}", len(locations), pair.first.format_location(*locations[0]))
        for first, second, locations in pair.breakdown.get_confusions()[:MAX_CONFUSIONS]
    ]
    value_rows = [
        (f"{column}: {first} / {second}", len(locations), pair.first.format_location(*locations[0]))
        for (column, first, second), locations in group_value_differences(pair)[:MAX_CONFUSIONS]
    ]
    header = pair.name, "Words", "First at"
    return [
        Table("Commonest confusions", header, label_rows),
        Table("Commonest differences in other columns", header, value_rows),
    ]


def build_pair_detail_tables(pair: PairAgreement) -> list[Table]:
    tables = [*build_breakdown_tables(pair), *build_confusion_tables(pair)]
    return [table._replace(title=f"{table.title}: {pair.name}") for table in tables if table.rows]
