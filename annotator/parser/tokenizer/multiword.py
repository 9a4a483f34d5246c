"""Multiword tokens: a lexicon, a context classifier for ambiguous tokens, and affix rules."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from annotator.parser.tokenizer.affix_rules import (
    AffixRule,
    RuleIndex,
    Words,
    build_rule_examples,
    derive_rule,
)
from annotator.parser.tokenizer.characters import classify_character, fold_text
from annotator.parser.tokenizer.linear import (
    Classifier,
    Examples,
    hash_templates,
    hash_text,
    train_classifier,
)

WORD_HASH_MASK = (1 << 26) - 1
UNTAGGED = 1
_MAX_LISTED = 4000
_MAX_RULES = 1200
_MAX_KNOWN = 30_000
_MAX_WEIGHTS = 15_000


class Token(NamedTuple):
    """A surface token of the training data. `tags` holds the UPOS of each of its `words`."""

    form: str
    words: Words
    tags: tuple[str, ...]
    is_spaced: bool
    is_sentence_end: bool = False


def hash_word(word: str) -> int:
    return hash_text(word) & WORD_HASH_MASK


@dataclass(frozen=True)
class MultiwordModel:
    """All tokens and words are folded.

    `listed` maps a token to its most frequent analysis, if that has several words, and `ambiguous`
    to all its analyses. `whole` holds the hashes of tokens that no rule may split, and `word_tags`
    maps the hash of each known word to a code of its most frequent UPOS.
    """

    listed: Mapping[str, Words]
    ambiguous: Mapping[str, tuple[Words, ...]]
    rules: Sequence[AffixRule]
    whole: frozenset[int]
    word_tags: Mapping[int, int]
    rule_classifier: Classifier
    context_classifier: Classifier
    uses_tags: bool = True  # False for format 1, whose rule classifier lacks the tag features.

    def is_known_word(self, form: str) -> bool:
        return hash_word(fold_text(form)) in self.word_tags

    def expand_tokens(
        self, forms: Sequence[str], sentence_ends: Sequence[bool], word_characters: str = ""
    ) -> dict[int, Words]:
        """Return the words of each multiword token, by its index in `forms`.

        No affix rule splits a token next to one of `word_characters`.
        """
        if not (self.listed or self.ambiguous):
            return {}
        folded = {form: fold_text(form) for form in set(forms)}
        tokens = [folded[form] for form in forms]
        guessed = self._apply_rules(folded.values(), set(fold_text(word_characters)))
        analyses = {
            index: words
            for index, token in enumerate(tokens)
            if (words := self.listed.get(token) or guessed.get(token))
        }
        candidates = self._list_candidates(tokens)
        odds = self.context_classifier.compute_log_odds(
            self._build_context_examples(forms, tokens, sentence_ends, candidates)
        )
        # In ascending order, so that the most probable analysis of each token is assigned last.
        analyses.update(candidates[i] for i in np.argsort(odds, kind="stable"))
        return {
            index: _restore_spelling(forms[index], tokens[index], words)
            for index, words in analyses.items()
            if len(words) > 1
        }

    def _apply_rules(
        self, tokens: Iterable[str], protected: set[str], depth: int = 1
    ) -> dict[str, Words]:
        """Split unseen tokens. Up to `depth` times, split an unknown host again: she'd've."""
        unseen = sorted(
            {t for t in tokens if t not in self.listed and hash_word(t) not in self.whole}
        )
        pairs = [(t, rule) for t in unseen for rule in self._index.find_matching_rules(t)]
        if protected:
            pairs = [(t, rule) for t, rule in pairs if not rule.is_splitting_beside(t, protected)]
        hosts = [rule.get_host_word(token) for token, rule in pairs]
        # Only a host with a clitic boundary, such as an apostrophe, is split again.
        compound = {h for h in hosts if depth and not h.isalpha() and not self.is_known_word(h)}
        inner = self._apply_rules(compound, protected, depth - 1) if compound else {}
        inner |= {host: self.listed[host] for host in compound if host in self.listed}
        examples = build_rule_examples(
            pairs,
            [self._get_tag(inner[host][0] if host in inner else host) for host in hosts],
            [hash_word(token) in self.word_tags for token, _ in pairs],
            self.uses_tags,
        )
        odds = self.rule_classifier.compute_log_odds(examples)
        guessed = {}
        for index in np.argsort(odds, kind="stable")[np.count_nonzero(odds <= 0) :]:
            token, rule = pairs[index]
            words = rule.split_token(token)
            guessed[token] = tuple(part for word in words for part in inner.get(word, (word,)))
        return guessed

    def _get_tag(self, word: str) -> int:
        return self.word_tags.get(hash_word(word), 0)

    def _list_candidates(self, tokens: Sequence[str]) -> list[tuple[int, Words]]:
        ambiguous = self.ambiguous
        return [
            (i, words) for i, t in enumerate(tokens) if t in ambiguous for words in ambiguous[t]
        ]

    def _build_context_examples(
        self,
        forms: Sequence[str],
        tokens: Sequence[str],
        sentence_ends: Sequence[bool],
        candidates: Sequence[tuple[int, Words]],
    ) -> Examples:
        def get_neighbor(index: int, offset: int) -> str:
            """Return the adjacent word of the token at `offset`, or "" outside the sentence."""
            first, last = sorted((index, index + offset))
            if first < 0 or last >= len(tokens) or any(sentence_ends[first:last]):
                return ""
            token = tokens[index + offset]
            return self.listed.get(token, (token,))[0 if offset > 0 else -1]

        rows, priors = [], []
        for index, words in candidates:
            token = tokens[index]
            neighbors = [get_neighbor(index, offset) for offset in (-2, -1, 1, 2)]
            _, before, after, _ = neighbors
            texts = (
                *("\t".join((token, *words)), _describe_split(token, self.ambiguous[token], words)),
                *(before, after, before[-2:], after[-2:], after[-1:]),
                classify_character(forms[index][0]) + str(not before),
            )
            tags = [self._get_tag(word) if word else 255 for word in neighbors]
            rows.append([*map(hash_text, texts), *tags])
            priors.append(0.5 if words == self.ambiguous[token][0] else -0.5)
        columns = np.array(rows, dtype=np.uint64).reshape(-1, 12).T
        analysis, split, left, right, left_end, right_end, right_last, case, a, b, c, d = columns
        contexts = [[left], [right], [left_end], [right_end], [right_last], [case]]
        contexts += [[b], [c], [a, b], [b, c], [c, d]]
        templates = [[analysis], *([key, *x] for key in (analysis, split) for x in contexts)]
        return Examples(hash_templates(templates), np.array(priors, dtype=np.float32))

    @cached_property
    def _index(self) -> RuleIndex:
        return RuleIndex(self.rules)


def train_multiword_model(
    tokens: Sequence[Token], base: MultiwordModel | None = None
) -> MultiwordModel:
    """Train on every token of a treebank. Analyses in `tokens` override those of `base`."""
    analyses: defaultdict[str, Counter[Words]] = defaultdict(Counter)
    tags: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (form, words, token_tags), count in Counter(token[:3] for token in tokens).items():
        if all(words):
            analyses[fold_text(form)][tuple(map(fold_text, words))] += count
            for word, tag in zip(words, token_tags, strict=True):
                tags[fold_text(word)][tag] += count
    ranked = {
        token: tuple(words for words, _ in analyses[token].most_common())
        for token in sorted(analyses, key=lambda token: -analyses[token].total())
    }
    frequent = sorted(tags, key=lambda word: -tags[word].total())[:_MAX_KNOWN]
    has_multiwords = base is not None or any(len(w) > 1 for r in ranked.values() for w in r)
    word_tags = {
        hash_word(word): _encode_tag(tags[word].most_common(1)[0][0] if has_multiwords else "_")
        for word in frequent
    }
    model = _merge_models(base, ranked, word_tags) if base else _train_rules(ranked, word_tags)
    folded = [fold_text(token.form) for token in tokens]
    candidates = model._list_candidates(folded)
    examples = model._build_context_examples(
        [token.form for token in tokens], folded, [t.is_sentence_end for t in tokens], candidates
    )
    labels = [words == tuple(map(fold_text, tokens[index].words)) for index, words in candidates]
    classifier = train_classifier(
        examples, np.array(labels, dtype=np.bool_), _MAX_WEIGHTS, model.context_classifier
    )
    return replace(model, context_classifier=classifier)


def _train_rules(
    ranked: Mapping[str, tuple[Words, ...]], word_tags: Mapping[int, int]
) -> MultiwordModel:
    """`ranked` maps each token to its analyses; both are in descending order of frequency."""
    best = {token: analyses[0] for token, analyses in ranked.items()}
    listed = {token: words for token, words in best.items() if len(words) > 1}
    counts = Counter(rule for item in listed.items() if (rule := derive_rule(*item)))
    rules = [rule for rule, count in counts.most_common(_MAX_RULES) if count > 1]

    # Each token is treated as unseen: a word counts as known only through other tokens.
    sources = Counter(word for words in best.values() for word in dict.fromkeys(words))
    index = RuleIndex(rules)
    pairs = [(token, rule) for token in best for rule in index.find_matching_rules(token)]

    def get_tag(word: str, token: str) -> int:
        is_known = sources[word] > (word in best[token])
        return word_tags.get(hash_word(word), UNTAGGED) if is_known else 0

    examples = build_rule_examples(
        pairs,
        [get_tag(rule.get_host_word(token), token) for token, rule in pairs],
        [get_tag(token, token) > 0 for token, _ in pairs],
        uses_tags=True,
    )
    labels = np.array([rule.split_token(t) == best[t] for t, rule in pairs], dtype=np.bool_)
    whole = [token for token in dict(pairs) if token not in listed]
    return MultiwordModel(
        dict(list(listed.items())[:_MAX_LISTED]),
        {token: analyses for token, analyses in ranked.items() if len(analyses) > 1},
        rules,
        frozenset(map(hash_word, whole[:_MAX_KNOWN])),
        word_tags,
        train_classifier(examples, labels, _MAX_WEIGHTS),
        Classifier.from_arrays("", {}),
    )


def _merge_models(
    base: MultiwordModel, ranked: Mapping[str, tuple[Words, ...]], word_tags: Mapping[int, int]
) -> MultiwordModel:
    listed, ambiguous = dict(base.listed), dict(base.ambiguous)
    for token, analyses in ranked.items():
        if token in base.ambiguous:
            ambiguous[token] = tuple(dict.fromkeys((*base.ambiguous[token], *analyses)))
        elif len(analyses) > 1:
            ambiguous[token] = analyses
        elif len(analyses[0]) > 1:
            listed[token] = analyses[0]
        else:
            listed.pop(token, None)
    whole = base.whole | {hash_word(token) for token in ranked if token not in listed}
    word_tags = {**word_tags, **base.word_tags}
    return replace(base, listed=listed, ambiguous=ambiguous, whole=whole, word_tags=word_tags)


def _encode_tag(tag: str) -> int:
    return UNTAGGED if tag == "_" else 2 + hash_text(tag) % 241


@lru_cache(maxsize=4096)
def _describe_split(token: str, analyses: tuple[Words, ...], words: Words) -> str:
    """Return a key that the same decision shares across tokens: the rule and whether it applies."""
    split = words if len(words) > 1 else max(analyses, key=len)
    return "\n".join((*(derive_rule(token, split) or ()), str(len(words))))


def _restore_spelling(form: str, token: str, words: Words) -> Words:
    """Give the folded `words` the capitals and quotes of `form`, whose folded form is `token`."""
    restored = []
    offset = 0
    for word in words:
        shared = len(word)
        while not token.startswith(word[:shared], offset):
            shared -= 1
        rest = word[shared:].upper() if form.isupper() and len(form) > 1 else word[shared:]
        restored.append(form[offset : offset + shared] + rest)
        offset += shared
    return tuple(restored)
