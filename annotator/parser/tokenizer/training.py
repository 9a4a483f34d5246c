"""Training a tokenizer on the text that is reconstructed from a treebank's tokens."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise

import numpy as np
import regex
from numpy.typing import NDArray

from annotator.parser.tokenizer import rules
from annotator.parser.tokenizer.characters import classify_character
from annotator.parser.tokenizer.dictionary import WordDictionary
from annotator.parser.tokenizer.linear import Classifier, Examples, train_classifier
from annotator.parser.tokenizer.model import Tokenizer
from annotator.parser.tokenizer.multiword import Token, train_multiword_model
from annotator.parser.tokenizer.sentence_features import build_sentence_examples
from annotator.parser.tokenizer.word_features import CharacterArrays
from annotator.treebank.sentence import Sentence

_MAX_TOKENS = 400_000
_TOKEN_WEIGHTS = 90_000
_SENTENCE_WEIGHTS = 60_000
# The rules decide between two character classes if their error rate there is below this.
_MAX_UNAMBIGUOUS_ERROR = 0.002
_MIN_UNAMBIGUOUS_COUNT = 200
# Dictionary features are used if this fraction of the tokens is not delimited by spaces.
_MIN_UNDELIMITED_FRACTION = 0.08
_DICTIONARY_FOLDS = 8
_MIN_SENTENCES_FOR_THRESHOLD = 200
_MIN_PUNCTUATED_FRACTION = 0.6
_OPENS_PARAGRAPH = regex.compile(r"# *new(?:par|doc)")
_NO_SPACE_BEFORE = regex.compile(r"[\p{Pe}\p{Pf}\p{Terminal_Punctuation}…%\p{Han}]")
_NO_SPACE_AFTER = regex.compile(r"[\p{Ps}\p{Pi}¿¡\p{Han}\u3001\u3002\uff01-\uff1f]")


def train_tokenizer(
    sentences: Iterable[Sentence],
    base: Tokenizer | None = None,
    *,
    extra_dictionary: WordDictionary | None = None,
) -> Tokenizer:
    """Train on the tokens of `sentences`, which need no trees and no `# text`.

    `base` is a tokenizer to adapt. `extra_dictionary` adds features for a script without spaces.
    """
    tokens, paragraph_ends = _collect_tokens(sentences)
    spaces_in_words = any(" " in t.form for t in tokens) or bool(base and base.spaces_in_words)
    dictionaries = list(base.dictionaries) if base else []
    if not base and _needs_dictionary(tokens):
        dictionaries = [WordDictionary.from_counts({}), *filter(None, [extra_dictionary])]
    # Users' text is often punctuated even if the treebank's is not.
    is_unpunctuated = not base and _is_unpunctuated(tokens)
    punctuated = _add_periods(tokens[: len(tokens) // 4]) if is_unpunctuated else []
    token_classifier, unambiguous_pairs = _train_token_classifier(
        tokens if dictionaries else tokens + punctuated, spaces_in_words, dictionaries, base
    )
    if dictionaries:
        dictionaries[0] = _extend_dictionary(dictionaries[0], tokens)
    sentence_classifier, threshold = _train_sentence_classifier(
        tokens, paragraph_ends, punctuated, base
    )
    return Tokenizer(
        token_classifier,
        sentence_classifier,
        train_multiword_model(tokens, base.multiwords if base else None),
        unambiguous_pairs,
        spaces_in_words,
        tuple(dictionaries),
        threshold,
        _keeps_abbreviation_periods(tokens, base),
        _collect_classes(tokens, base),
    )


def _collect_tokens(sentences: Iterable[Sentence]) -> tuple[list[Token], list[int]]:
    """Return the tokens of all sentences, and the index of the last token of each paragraph."""
    tokens: list[Token] = []
    ends: list[int] = []
    paragraph_ends: list[int] = []
    for sentence in sentences:
        if not (sentence_tokens := _extract_tokens(sentence, len(ends) % 2 == 0)):
            continue
        if ends and any(map(_OPENS_PARAGRAPH.match, sentence.comments)):
            paragraph_ends.append(ends[-1])
        tokens += sentence_tokens
        tokens[-1] = tokens[-1]._replace(is_sentence_end=True)
        ends.append(len(tokens) - 1)
        if len(tokens) > _MAX_TOKENS:
            break
    # In text without spaces, a space would give every sentence end away. Other treebanks write
    # SpaceAfter=No at every sentence end, whatever their text had.
    is_unspaced = sum(t.is_spaced and not t.is_sentence_end for t in tokens) < len(tokens) / 20
    if is_unspaced or sum(tokens[end].is_spaced for end in ends) < len(ends) / 2:
        for number, end in enumerate(ends):
            tokens[end] = tokens[end]._replace(is_spaced=number % 2 == 0)
    return tokens, paragraph_ends


def _extract_tokens(sentence: Sentence, uses_convention: bool) -> list[Token]:
    """Return the surface tokens, spaced as in `# text` or else by SpaceAfter.

    Spaces between all tokens may come from a converter. With `uses_convention`, those next to
    punctuation are then removed, so that the training data has both kinds of spacing.
    """
    words, tags = sentence.forms, tuple(word.upos for word in sentence.words)
    tokens = []
    for row in sentence.tokens:
        if form := row.form.strip():
            span = slice(row.span[0] - 1, row.span[1])
            tokens.append(Token(form, words[span], tags[span], "SpaceAfter=No" not in row.misc))
    forms = [token.form for token in tokens]
    spaces = _find_spaces(sentence.text, forms)
    if spaces is None:
        if not (uses_convention and all(token.is_spaced for token in tokens)):
            return tokens
        spaces = [
            not (_NO_SPACE_AFTER.match(form[-1]) or _NO_SPACE_BEFORE.match(following))
            for form, following in pairwise(forms)
        ]
    return [t._replace(is_spaced=s) for t, s in zip(tokens, spaces, strict=False)] + tokens[-1:]


def _find_spaces(text: str, forms: Sequence[str]) -> list[bool] | None:
    """Return whether a space follows each form but the last, or None if `text` does not show it."""
    if text == " ".join(forms):
        return None
    spaces = []
    for form in forms:
        if not text.startswith(form):
            return None
        text = text[len(form) :]
        spaces.append(text[:1].isspace())
        text = text.lstrip()
    return spaces[:-1]


def _needs_dictionary(tokens: Sequence[Token]) -> bool:
    undelimited_count = sum(
        " " in token.form or (not token.is_spaced and classify_character(after.form[0]) in "Hhkt")
        for token, after in pairwise(tokens)
    )
    return undelimited_count > _MIN_UNDELIMITED_FRACTION * len(tokens)


def _extend_dictionary(dictionary: WordDictionary, tokens: Iterable[Token]) -> WordDictionary:
    return dictionary.merge_words(WordDictionary.from_counts(Counter(t.form for t in tokens)))


def _keeps_abbreviation_periods(tokens: Sequence[Token], base: Tokenizer | None) -> bool:
    """Return whether the treebank writes "Dr." as one token more often than as two."""
    is_abbreviation = rules.ABBREVIATION_PATTERN.fullmatch
    whole_count = sum(t.form[-1] == "." and bool(is_abbreviation(t.form)) for t in tokens)
    split_count = sum(
        period.form == "." and not period.is_sentence_end and bool(is_abbreviation(f"{t.form}."))
        for t, period in pairwise(tokens)
    )
    if whole_count == split_count:
        return base.keeps_abbreviation_periods if base else True
    return whole_count > split_count


def _collect_classes(tokens: Sequence[Token], base: Tokenizer | None) -> str | None:
    if base and base.known_classes is None:
        return None
    classes = set(map(classify_character, set(" " + "".join(token.form for token in tokens))))
    return "".join(sorted(classes.union(base.known_classes or "" if base else "")))


def _build_characters(tokens: Sequence[Token]) -> tuple[CharacterArrays, NDArray[np.bool_]]:
    """Return the text of `tokens` and a mask of their first characters."""
    texts = [token.form + " " * token.is_spaced for token in tokens]
    offsets = np.cumsum([0, *map(len, texts)])
    starts = np.zeros(offsets[-1] + 1, dtype=np.bool_)
    starts[offsets] = True
    return CharacterArrays("".join(texts)), starts


def _train_token_classifier(
    tokens: Sequence[Token],
    spaces_in_words: bool,
    dictionaries: Sequence[WordDictionary],
    base: Tokenizer | None,
) -> tuple[Classifier, frozenset[int]]:
    """Return the classifier, and the class pairs for which the rules need no correction."""
    characters, starts = _build_characters(tokens)
    gaps = characters.find_gaps(spaces_in_words)
    pairs, inverse, counts = np.unique(
        characters.get_class_pairs(gaps), return_inverse=True, return_counts=True
    )
    errors = np.bincount(inverse, starts[gaps] != characters.rule_starts[gaps], len(pairs))
    is_reliable = errors < _MAX_UNAMBIGUOUS_ERROR * counts
    unambiguous = frozenset(pairs[is_reliable & (counts >= _MIN_UNAMBIGUOUS_COUNT)].tolist())
    if base:
        # The base classifier has no weights for its unambiguous pairs, and needs all the others.
        unambiguous = base.unambiguous_pairs - set(pairs[~is_reliable].tolist())

    # Each fold is matched against the words of the other folds, so that some words are unknown.
    bounds = np.linspace(0, len(tokens), (_DICTIONARY_FOLDS if dictionaries else 1) + 1, dtype=int)
    examples, labels = [], []
    for start, stop in pairwise(bounds):
        fold_dictionaries = list(dictionaries)
        if dictionaries:
            characters, starts = _build_characters(tokens[start:stop])
            others = chain(tokens[:start], tokens[stop:])
            fold_dictionaries[0] = _extend_dictionary(dictionaries[0], others)
        gaps = characters.filter_ambiguous_gaps(characters.find_gaps(spaces_in_words), unambiguous)
        examples.append(characters.build_examples(gaps, fold_dictionaries))
        labels.append(starts[gaps])
    classifier = train_classifier(
        Examples.concatenate_parts(examples),
        np.concatenate(labels),
        _TOKEN_WEIGHTS,
        base.tokens if base else None,
    )
    return classifier, unambiguous


def _build_sentence_data(
    tokens: Sequence[Token], paragraph_ends: Sequence[int]
) -> tuple[Examples, NDArray[np.bool_]]:
    closing = np.isin(np.arange(len(tokens)), [*paragraph_ends, len(tokens) - 1])
    spaced = np.array([token.is_spaced for token in tokens], dtype=np.bool_)
    labels = np.array([token.is_sentence_end for token in tokens], dtype=np.bool_)
    examples = build_sentence_examples([token.form for token in tokens], spaced, closing)
    return examples[~closing], labels[~closing]


def _train_sentence_classifier(
    tokens: Sequence[Token],
    paragraph_ends: Sequence[int],
    punctuated: Sequence[Token],
    base: Tokenizer | None,
) -> tuple[Classifier, float]:
    """Train with and without the paragraph breaks, since raw text comes both ways."""
    data = [_build_sentence_data(tokens, ())]
    threshold = base.sentence_threshold if base else 0.0
    if punctuated:
        threshold = _tune_threshold(*data[0])
        data.append(_build_sentence_data(punctuated, ()))
    if paragraph_ends:
        data.append(_build_sentence_data(tokens, paragraph_ends))
    example_parts, label_parts = zip(*data, strict=True)
    classifier = train_classifier(
        Examples.concatenate_parts(example_parts),
        np.concatenate(label_parts),
        _SENTENCE_WEIGHTS,
        base.sentences if base else None,
    )
    return classifier, threshold


def _is_unpunctuated(tokens: Sequence[Token]) -> bool:
    is_end = np.array([token.is_sentence_end for token in tokens], dtype=np.bool_)
    rule_ends = rules.mark_sentence_ends_by_rule([token.form for token in tokens], is_end)
    return bool((rule_ends & is_end).sum() < _MIN_PUNCTUATED_FRACTION * is_end.sum())


def _add_periods(tokens: Iterable[Token]) -> list[Token]:
    """Return `tokens` with a period ending each sentence, in place of any other final mark."""
    punctuated: list[Token] = []
    for token in tokens:
        if not token.is_sentence_end or token.form[-1].isalnum():
            punctuated.append(token._replace(is_sentence_end=False))
        if token.is_sentence_end and punctuated:
            punctuated[-1] = punctuated[-1]._replace(is_spaced=False)
            punctuated.append(Token(".", (".",), ("PUNCT",), is_spaced=True, is_sentence_end=True))
    return punctuated


def _tune_threshold(examples: Examples, labels: NDArray[np.bool_]) -> float:
    """Return the log-odds threshold with the best held-out F1.

    Without punctuation few sentence ends reach a probability of one half.
    """
    if labels.sum() < _MIN_SENTENCES_FOR_THRESHOLD:
        return 0.0
    is_held_out = np.arange(len(labels)) // 500 % 5 == 0
    classifier = train_classifier(examples[~is_held_out], labels[~is_held_out], _SENTENCE_WEIGHTS)
    odds, gold = classifier.compute_log_odds(examples[is_held_out]), labels[is_held_out]

    def compute_f1(threshold: float) -> float:
        predicted = odds > threshold
        return float(2 * (predicted & gold).sum() / max(1, predicted.sum() + gold.sum()))

    return max((-step / 2 for step in range(7)), key=compute_f1)
