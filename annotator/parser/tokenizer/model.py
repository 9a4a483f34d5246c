"""A learned tokenizer and its serialization."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from annotator.parser.tokenizer import rules
from annotator.parser.tokenizer.affix_rules import AffixRule
from annotator.parser.tokenizer.dictionary import WordDictionary
from annotator.parser.tokenizer.linear import Arrays, Classifier
from annotator.parser.tokenizer.multiword import UNTAGGED, WORD_HASH_MASK, MultiwordModel
from annotator.parser.tokenizer.sentence_features import Flags, build_sentence_examples
from annotator.parser.tokenizer.word_features import CharacterArrays
from annotator.runtime.atomic import write_atomic
from annotator.runtime.errors import InputError

# Weights are tied to feature templates by position, so changing a template needs a new version.
# Version 2 appends dictionary and tag templates, which a tokenizer of version 1 does not use.
VERSION = 2
SETTINGS_FILE = "tokenizer.json"
WEIGHTS_FILE = "tokenizer.safetensors"


@dataclass(frozen=True)
class Tokenizer:
    """Predicts token boundaries, sentence boundaries and the words of multiword tokens.

    `dictionaries` is empty where spaces delimit words; otherwise its first item holds the
    treebank's words. `sentence_threshold` is the log-odds above which a sentence ends. The rules
    decide next to a character whose class is not among `known_classes`, those of the training data.
    """

    tokens: Classifier
    sentences: Classifier
    multiwords: MultiwordModel
    unambiguous_pairs: frozenset[int]
    spaces_in_words: bool
    dictionaries: tuple[WordDictionary, ...] = ()
    sentence_threshold: float = 0.0
    keeps_abbreviation_periods: bool = False
    known_classes: str | None = None

    def find_token_spans(self, text: str, word_characters: str = "") -> rules.Spans:
        characters = CharacterArrays(text, word_characters)
        gaps = characters.find_gaps(self.spaces_in_words)
        gaps = characters.filter_ambiguous_gaps(gaps, self.unambiguous_pairs)
        if self.known_classes is not None:
            # Treebanks have too few em dashes to learn from, and always split them off.
            gaps = characters.filter_known_gaps(gaps, self.known_classes.replace("—", ""))
        starts = characters.rule_starts.copy()
        examples = characters.build_examples(gaps, self.dictionaries)
        starts[gaps] = self.tokens.compute_log_odds(examples) > 0
        for start, stop in rules.find_addresses(text).tolist():
            starts[start] |= characters.rule_starts[start]
            starts[start + 1 : stop] = False
            starts[stop : stop + 1] |= characters.rule_starts[stop : stop + 1]
        if self.keeps_abbreviation_periods:
            for start, stop in rules.find_abbreviations(text).tolist():
                if rules.is_sentence_continued(text[stop : stop + 2].lstrip()):
                    starts[start + 1 : stop] = False
        return characters.build_spans(starts)

    def score_sentence_ends(
        self, forms: Sequence[str], spaced: Flags, closing: Flags
    ) -> NDArray[np.float32]:
        """Return a score per token, which is positive where a sentence ends."""
        odds = self.sentences.compute_log_odds(build_sentence_examples(forms, spaced, closing))
        for index in np.flatnonzero(odds[:-1] > self.sentence_threshold).tolist():
            # The period is a token of its own in some treebanks.
            is_split = forms[index] == "." and index > 0 and not spaced[index - 1]
            word = forms[index - 1] + "." if is_split else forms[index]
            if word.endswith("."):
                is_unknown = not self.multiwords.is_known_word(word[:-1])
                # Informal text may start sentences in lowercase, so only a digit is evidence.
                is_unknown &= forms[index + 1][0].isdecimal()
                if rules.is_abbreviation_period(word, forms[index + 1], is_unknown):
                    odds[index] = self.sentence_threshold
        return odds - np.float32(self.sentence_threshold)

    def to_parts(self) -> tuple[dict[str, Any], Arrays]:
        """Return the JSON settings and the arrays that `from_parts` reads."""
        multiwords = self.multiwords
        words = sorted(multiwords.word_tags)
        arrays = {
            **self.tokens.to_arrays("tokens"),
            **self.sentences.to_arrays("sentences"),
            **multiwords.rule_classifier.to_arrays("multiwords"),
            **multiwords.context_classifier.to_arrays("contexts"),
            "whole.deltas": np.diff([0, *sorted(multiwords.whole)]).astype(np.uint32),
            "words.deltas": np.diff([0, *words]).astype(np.uint32),
            "words.tags": np.array([multiwords.word_tags[word] for word in words], dtype=np.uint8),
        }
        for index, dictionary in enumerate(self.dictionaries):
            arrays |= dictionary.to_arrays(f"dictionary{index}")
        settings = {
            "version": VERSION,
            "spaces_in_words": self.spaces_in_words,
            "settled_pairs": sorted(self.unambiguous_pairs),
            "rules": multiwords.rules,
            "multiword_tokens": multiwords.listed,
            "ambiguous_tokens": multiwords.ambiguous,
            "rules_use_tags": multiwords.uses_tags,
            "dictionaries": len(self.dictionaries),
            "sentence_threshold": self.sentence_threshold,
            "keeps_abbreviation_periods": self.keeps_abbreviation_periods,
            "known_classes": self.known_classes,
        }
        return settings, arrays

    @classmethod
    def from_parts(cls, settings: Mapping[str, Any], arrays: Arrays) -> Tokenizer:
        if settings["version"] == 1:
            whole, words = (arrays[k].astype(int) & WORD_HASH_MASK for k in ("whole", "words"))
            word_tags = dict.fromkeys(words.tolist(), UNTAGGED)
        else:
            whole, words = (arrays[f"{k}.deltas"].astype(int).cumsum() for k in ("whole", "words"))
            word_tags = dict(zip(words.tolist(), arrays["words.tags"].tolist(), strict=True))
        multiwords = MultiwordModel(
            {token: tuple(words) for token, words in settings["multiword_tokens"].items()},
            {t: tuple(map(tuple, a)) for t, a in settings.get("ambiguous_tokens", {}).items()},
            [AffixRule(*rule) for rule in settings["rules"]],
            frozenset(whole.tolist()),
            word_tags,
            Classifier.from_arrays("multiwords", arrays),
            Classifier.from_arrays("contexts", arrays),
            bool(settings.get("rules_use_tags")),
        )
        dictionary_names = (f"dictionary{i}" for i in range(settings.get("dictionaries", 0)))
        return cls(
            Classifier.from_arrays("tokens", arrays),
            Classifier.from_arrays("sentences", arrays),
            multiwords,
            frozenset(map(int, settings["settled_pairs"])),
            bool(settings["spaces_in_words"]),
            tuple(WordDictionary.from_arrays(name, arrays) for name in dictionary_names),
            float(settings.get("sentence_threshold", 0)),
            bool(settings.get("keeps_abbreviation_periods")),
            settings.get("known_classes"),
        )

    def save(self, directory: Path) -> None:
        settings, arrays = self.to_parts()
        directory.mkdir(parents=True, exist_ok=True)
        write_atomic(directory / WEIGHTS_FILE, safetensors.numpy.save(dict(arrays)))
        write_atomic(directory / SETTINGS_FILE, json.dumps(settings, ensure_ascii=False).encode())

    @classmethod
    def load(cls, directory: Path) -> Tokenizer | None:
        """Return the tokenizer of the model in `directory`, or None if that model has none."""
        if not (directory / SETTINGS_FILE).exists():
            return None
        try:
            settings = json.loads((directory / SETTINGS_FILE).read_bytes())
            if settings["version"] not in (1, VERSION):
                raise InputError(
                    f"the tokenizer has format {settings['version']}, but this program reads "
                    f"formats 1 to {VERSION}; update the program",
                    directory,
                )
            arrays = safetensors.numpy.load((directory / WEIGHTS_FILE).read_bytes())
            return cls.from_parts(settings, arrays)
        except (
            OSError,
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            SafetensorError,
        ) as error:
            raise InputError(
                "the model's tokenizer is damaged; copy or train the model again", directory
            ) from error
