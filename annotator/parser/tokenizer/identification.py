"""Language identification: naive Bayes over the most frequent n-grams and words per language."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from annotator.parser.tokenizer.linear import Arrays, hash_text

SAMPLE_CHARACTERS = 6000
_TABLE_SIZE = 1 << 22
_PROFILE_SIZE = 3000
_WEIGHT_SCALE = 16
_UNSEEN_PROBABILITY = 2e-6
_MIN_FEATURES = 8
_MIN_FEATURES_TO_EXCLUDE = 50
_ENGLISH_PRIOR = 20  # In nats, about the evidence of one word.
# A text is in no known language if the best profile covers less than this fraction of what it
# covers of that language's training text.
_MIN_RELATIVE_COVERAGE = 0.7
_ENGLISH_TOLERANCE = 1.2
_MIN_PLAUSIBLE_COVERAGE, _PLAUSIBLE_FRACTION = 0.5, 0.8
_WORD = regex.compile(r"[\p{L}\p{M}']+")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Hangul}]")


class LanguageGuess(NamedTuple):
    """`language` is None for a text that is too short, or in no language with a profile.

    `excluded` holds the languages with a profile that the text is evidently not in.
    """

    language: str | None
    excluded: frozenset[str] = frozenset()


@dataclass(frozen=True)
class LanguageIdentifier:
    """`features` and `weights` are [language, rank]; `coverages` is each profile's probability."""

    languages: tuple[str, ...]
    features: NDArray[np.uint32]
    weights: NDArray[np.uint8]
    coverages: NDArray[np.float32]

    def identify_language(self, text: str) -> LanguageGuess:
        counts = _count_features([text[:SAMPLE_CHARACTERS]])
        total = counts.total()
        if total < _MIN_FEATURES:
            return LanguageGuess(None)
        table = np.zeros(_TABLE_SIZE, dtype=np.uint16)
        table[list(counts)] = list(counts.values())
        matches = table[self.features] * (self.weights > 0)
        scores = (matches * self.weights.astype(np.float32)).sum(axis=1) / _WEIGHT_SCALE
        best = int((scores + _ENGLISH_PRIOR * (np.array(self.languages) == "en")).argmax())
        coverages = matches.sum(axis=1) / total / self.coverages
        # The coverage of a short text varies more. Only English, the prior, is given a tolerance.
        tolerance = _ENGLISH_TOLERANCE if self.languages[best] == "en" else 0
        min_coverage = _MIN_RELATIVE_COVERAGE - tolerance / total**0.5
        is_plausible = coverages >= max(
            _MIN_PLAUSIBLE_COVERAGE, _PLAUSIBLE_FRACTION * coverages[best]
        )
        return LanguageGuess(
            self.languages[best] if coverages[best] >= min_coverage else None,
            frozenset(self.languages).difference(compress(self.languages, is_plausible))
            if total >= _MIN_FEATURES_TO_EXCLUDE
            else frozenset(),
        )

    def to_arrays(self) -> Arrays:
        return {
            "languages": np.frombuffer(json.dumps(self.languages).encode(), dtype=np.uint8),
            "features.deltas": np.diff(self.features, prepend=np.uint32(0)),
            "weights": self.weights,
            "coverages": self.coverages,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> LanguageIdentifier:
        return cls(
            tuple(json.loads(arrays["languages"].tobytes())),
            arrays["features.deltas"].astype(np.uint32).cumsum(axis=1, dtype=np.uint32),
            arrays["weights"].astype(np.uint8),
            arrays["coverages"].astype(np.float32),
        )


def train_identifier(texts: Iterable[tuple[str, Iterable[str]]]) -> LanguageIdentifier:
    """Train on pairs of a language code and lines of text. A code may have several profiles."""
    languages, features, weights, coverages = [], [], [], []
    for language, lines in texts:
        lines = list(lines)
        counts = _count_features(lines)
        profile = _select_profile(counts)
        keys = sorted([*profile, *[0] * (_PROFILE_SIZE - len(profile))])
        probabilities = np.array([profile.get(key, 0) for key in keys]) / counts.total()
        languages.append(language)
        features.append(keys)
        odds = np.maximum(probabilities / _UNSEEN_PROBABILITY, 1)
        weights.append(np.rint(2 * np.log(odds)) * _WEIGHT_SCALE // 2)
        # Measured on held-out lines: a profile covers a small corpus almost completely.
        split = len(lines) * 4 // 5
        partial, held_out = _select_profile(_count_features(lines[:split])), lines[split:]
        counts = _count_features(held_out)
        coverages.append(sum(counts[key] for key in partial) / max(1, counts.total()))
    return LanguageIdentifier(
        tuple(languages),
        np.array(features, dtype=np.uint32),
        np.array(weights, dtype=np.uint8),
        np.array(coverages, dtype=np.float32),
    )


def _select_profile(counts: Counter[int]) -> Mapping[int, int]:
    return dict(counts.most_common(_PROFILE_SIZE))


def _count_features(lines: Iterable[str]) -> Counter[int]:
    """Count hashed words, trigrams and 4-grams; in East Asian scripts, 1- and 2-grams."""
    text = unicodedata.normalize("NFC", "\n".join(lines)).lower().replace("’", "'")
    counts: Counter[int] = Counter()
    for word, count in Counter(_WORD.findall(text)).items():
        sizes, padded = ((1, 2), word) if _UNSPACED.search(word) else ((3, 4), f" {word} ")
        grams = [padded[i : i + size] for size in sizes for i in range(len(padded) - size + 1)]
        for gram in (*grams, f"<{word}>"):
            counts[hash_text(gram) % _TABLE_SIZE] += count
    return counts
