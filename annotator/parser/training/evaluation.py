"""Scores a network on held-out examples, and collects the data for its calibration."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from annotator.parser.analysis import Floats
from annotator.parser.decoding.inference import parse_in_batches
from annotator.parser.modules.ensemble import create_scorer
from annotator.parser.modules.network import Network
from annotator.parser.training.dataset import TrainingSentence
from annotator.parser.vocabulary import get_base_relation
from annotator.scoring.evaluation import compute_evaluation
from annotator.treebank import provenance

METRICS = {"UPOS": "upos", "UFeats": "feats", "Lemmas": "lemma", "UAS": "head", "LAS": "deprel"}


class HeldOutResult(NamedTuple):
    scores: dict[str, float]  # for the columns that the held-out sentences fill
    features: Floats  # [words, features] for `calibration.fit_weights`
    is_correct: list[bool]


def evaluate_network(network: Network, held_out: Sequence[TrainingSentence]) -> HeldOutResult:
    inputs = [item.example.clear_cells() for item in held_out]
    gold, system, features = [], [], []
    is_correct: list[bool] = []
    for batch, parsed in parse_in_batches(create_scorer(network), inputs, 1):
        for row, (index, cells) in enumerate(zip(batch, parsed.cells, strict=True)):
            sentence, example = held_out[index]
            gold.append(provenance.strip_marks(sentence))
            cleared = provenance.clear_annotation(sentence)
            system.append(provenance.apply_parse(cleared, cells, "held-out"))
            features.append(parsed.confidence_features[row, 1 : len(cells) + 1])
            is_correct += map(_has_same_arc, cells, example.cells, strict=True)
    words = (cells for item in held_out for cells in item.example.cells)
    filled = {column for cells in words for column, value in cells.items() if value != "_"}
    result = compute_evaluation(gold, system)
    scores = {name: round(result[name].f1, 2) for name, c in METRICS.items() if c in filled}
    return HeldOutResult(scores, np.concatenate(features), is_correct)


def _has_same_arc(predicted: Mapping[str, str], gold: Mapping[str, str]) -> bool:
    relations = {get_base_relation(cells["deprel"]) for cells in (predicted, gold)}
    return predicted["head"] == gold["head"] and len(relations) == 1
