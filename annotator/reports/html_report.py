"""Renders a report as one self-contained HTML file, without scripts and with user text escaped."""

from functools import cache
from math import sqrt
from pathlib import Path
from typing import NamedTuple

import jinja2

from annotator.drawing.options import DrawingOptions
from annotator.drawing.overlay import Overlay
from annotator.drawing.svg import render_svg
from annotator.reports.differences import SentenceDifference, find_sentence_differences
from annotator.reports.report import Report
from annotator.reports.tables import build_breakdown_tables, build_confusion_tables, format_cell
from annotator.scoring.pairwise import PairAgreement

MAX_TREES = 200  # Per report, divided among the pairs.
MIN_TREES_PER_PAIR = 10
MAX_HEAT_MAP_LABELS = 16
TREE_OPTIONS = DrawingOptions(enhanced=False, states=False)


class _Tree(NamedTuple):
    anchor: str
    location: str
    difference: SentenceDifference
    svg: str


class _HeatCell(NamedTuple):
    word_count: int
    intensity: float
    anchor: str | None


@cache
def load_template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = format_cell
    return environment.get_template(name)


def render_report_html(report: Report) -> str:
    max_trees = max(MAX_TREES // max(len(report.pairs), 1), MIN_TREES_PER_PAIR)
    sections = [
        _build_section(pair, f"pair{number}", max_trees)
        for number, pair in enumerate(report.pairs, 1)
    ]
    return load_template("report.html").render(title=report.title, report=report, sections=sections)


def _build_section(pair: PairAgreement, anchor: str, max_trees: int) -> dict[str, object]:
    segment_indices = pair.find_differing_segments(worst_first=True)
    trees = {}
    for difference in find_sentence_differences(pair, segment_indices[:max_trees]):
        index = difference.sentence_index
        overlay = Overlay(name=pair.first.name, compared=((pair.second.name, difference.theirs),))
        svg = render_svg(difference.ours, overlay, TREE_OPTIONS)
        trees[index] = _Tree(
            f"{anchor}-{index}", pair.first.format_location(index), difference, svg
        )
    labels = pair.breakdown.get_confused_labels(MAX_HEAT_MAP_LABELS)
    max_count = max(map(len, pair.breakdown.locations.values()), default=1)

    def build_heat_cell(first: str, second: str) -> _HeatCell:
        locations = pair.breakdown.locations.get((first, second), [])
        anchors = (trees[index].anchor for index, _ in locations if index in trees)
        return _HeatCell(len(locations), sqrt(len(locations) / max_count), next(anchors, None))

    return {
        "pair": pair,
        "charts": build_breakdown_tables(pair),
        "confusions": build_confusion_tables(pair),
        "labels": labels,
        "heat": [(row, [build_heat_cell(row, column) for column in labels]) for row in labels],
        "trees": list(trees.values()),
        "differing_count": len(segment_indices),
        "is_truncated": len(segment_indices) > max_trees,
    }
