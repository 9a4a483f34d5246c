"""JSON serialization of metrics. Keys are a stable interface, so each is written explicitly."""

from collections.abc import Mapping

from annotator.reports.differences import group_value_differences
from annotator.scoring.agreement import Agreement
from annotator.scoring.columns import ColumnAgreement
from annotator.scoring.comparison import AttachmentCounts
from annotator.scoring.diagnostics import Diagnostics
from annotator.scoring.evaluation import Evaluation
from annotator.scoring.metrics import Score
from annotator.scoring.options import ScoringOptions
from annotator.scoring.pairwise import PairAgreement

VERSION = 1
type JsonObject = dict[str, object]


def serialize_evaluation(evaluation: Evaluation, details: bool) -> JsonObject:
    return {
        **{name: _serialize_score(score) for name, score in evaluation.scores.items()},
        "features": {name: _serialize_score(score) for name, score in evaluation.features.items()},
        "missing_sentences": len(evaluation.alignment.missing_indices),
        **(_serialize_details(evaluation.details) if details else {}),
        **_serialize_context(evaluation.convention, evaluation.notes),
    }


def serialize_agreement(agreement: Agreement, details: bool) -> JsonObject:
    return {
        "uas": agreement.uas,
        "las": agreement.las,
        "label_accuracy": agreement.get_mean("label_accuracy"),
        "alpha": agreement.alpha,
        "label_kappa": agreement.get_mean("label_kappa"),
        "upos_kappa": agreement.get_mean("upos_kappa"),
        "columns": _serialize_columns(agreement.columns),
        "features": _serialize_columns(agreement.features),
        "intervals": agreement.intervals,
        "alpha_sampled_pairs": agreement.tree_alpha.sampled_pairs,
        "annotators": [annotation.name for annotation in agreement.annotations],
        "sentences": agreement.sentences,
        "pairs": [_serialize_pair(pair, details) for pair in agreement.pairs],
        "parser": [_serialize_pair(pair, details) for pair in agreement.parser_pairs],
        "starts": {
            origin.name: {"sentences": origin.sentence_count, **_serialize_counts(origin.counts)}
            for origin in agreement.by_origin
        },
        "changes": [
            {
                "annotator": correction.annotator,
                "against": correction.reference_name,
                "sentences": correction.sentence_count,
                "rate": correction.rate,
            }
            for correction in agreement.correction_rates
        ],
        **_serialize_context(agreement.convention, agreement.notes),
    }


def serialize_options(options: ScoringOptions) -> JsonObject:
    return {"punctuation": options.punctuation, "subtypes": options.subtypes}


def _serialize_score(score: Score) -> JsonObject:
    return {
        "precision": score.precision,
        "recall": score.recall,
        "f1": score.f1,
        "aligned_accuracy": score.aligned_accuracy,
        "correct": score.correct,
        "gold": score.gold,
        "system": score.system,
        "aligned": score.aligned,
    }


def _serialize_pair(pair: PairAgreement, details: bool) -> JsonObject:
    return {
        "first": pair.first.name,
        "second": pair.second.name,
        "sentences": len(pair.segments),
        "identical": pair.identical_count,
        **_serialize_counts(pair.counts),
        "label_kappa": pair.label_kappa,
        "upos_kappa": pair.upos_kappa,
        "columns": _serialize_columns(pair.columns),
        "features": _serialize_columns(pair.features),
        "intervals": pair.intervals,
        **(_serialize_details(pair) if details else {}),
    }


def _serialize_counts(counts: AttachmentCounts) -> JsonObject:
    scores: JsonObject = {
        "uas": counts.uas,
        "las": counts.las,
        "label_accuracy": counts.label_accuracy,
    }
    return scores if counts.words else dict.fromkeys(scores)


def _serialize_columns(columns: Mapping[str, ColumnAgreement]) -> JsonObject:
    return {
        name: {"words": column.word_count, "agreement": column.agreement, "kappa": column.kappa}
        for name, column in columns.items()
    }


def _serialize_details(pair: PairAgreement) -> JsonObject:
    return {
        "breakdowns": {
            kind: [
                {
                    "name": score.name,
                    "gold": score.gold,
                    "system": score.system,
                    "precision": score.precision,
                    "recall": score.recall,
                    "f1": score.f1,
                }
                for score in scores
            ]
            for kind, scores in pair.breakdown.get_class_scores().items()
        },
        "confusions": [
            {"first": first, "second": second, "words": len(locations)}
            for first, second, locations in pair.breakdown.get_confusions()
        ],
        "differences": [
            {"column": column, "first": first, "second": second, "words": len(locations)}
            for (column, first, second), locations in group_value_differences(pair)
        ],
    }


def _serialize_context(options: ScoringOptions, diagnostics: Diagnostics) -> JsonObject:
    return {
        "convention": serialize_options(options),
        "left_out": [
            {
                "annotator": omission.annotator,
                "reason": omission.reason,
                "first": omission.first_location,
                "sentences": omission.sentence_count,
            }
            for omission in diagnostics.omissions.values()
        ],
        "warnings": list(diagnostics.warnings.values()),
        "version": VERSION,
    }
