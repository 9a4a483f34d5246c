"""Decodes UPOS, XPOS, FEATS and the lemma of each word so that they agree with each other."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from annotator.parser import lemmas
from annotator.parser.example import Example
from annotator.parser.modules.batch import pad_rows
from annotator.parser.modules.two_pass import TEMPERATURE
from annotator.parser.vocabulary import (
    UNKNOWN,
    UPOS_DEPENDENT_COLUMNS,
    Vocabulary,
    get_base_relation,
)

MAX_LEMMA_RULES = 24
MAX_LEMMA_CANDIDATES = 3
MIN_PROBABILITY = 1e-6
EXCLUDED = -1e3
MISMATCH_PENALTY = 30.0
# The taggers share their input, so their evidence about UPOS is far from independent.
DEPENDENT_COLUMN_WEIGHT = 0.3


class TagDecoder:
    """The tags of a batch. XPOS and FEATS only take values that are attested with the UPOS."""

    def __init__(
        self, vocabulary: Vocabulary, examples: Sequence[Example], logits: Mapping[str, Tensor]
    ) -> None:
        self.vocabulary, self.examples = vocabulary, examples
        is_allowed = torch.from_numpy(vocabulary.allowed_tags)
        scores = (logits["upos"].cpu() / TEMPERATURE).masked_fill(~is_allowed, EXCLUDED)
        self.tag_probabilities = scores.softmax(-1).numpy()
        scores = scores.log_softmax(-1)
        # Per column: the allowed values' indices, their probabilities, and which suit each UPOS.
        self.columns: dict[str, tuple[list[int], Tensor, Tensor]] = {}
        for column in UPOS_DEPENDENT_COLUMNS:
            if len(allowed := np.flatnonzero(vocabulary.get_allowed_values(column))):
                own = logits[column].cpu()[..., allowed]
                probabilities = (own / TEMPERATURE).softmax(-1).clamp_(min=1e-30)
                mask = torch.from_numpy(vocabulary.upos_masks[column][:, allowed])
                self.columns[column] = allowed.tolist(), probabilities, mask
                if vocabulary.count_values("upos"):
                    mass = (probabilities @ mask[:-1].T.float()).clamp(min=MIN_PROBABILITY)
                    scores += DEPENDENT_COLUMN_WEIGHT * mass.log()
        self.tag_scores = scores.numpy()
        self._apply_pins()
        rule_count = min(MAX_LEMMA_RULES, vocabulary.count_values("lemma"))
        self._lemma_rules = logits["lemma"].topk(rule_count).indices.cpu().numpy()

    def decode_tags(self) -> list[list[dict[str, str]]]:
        """Return each word's predicted UPOS, XPOS and FEATS, as far as the model knows them."""
        values = self.vocabulary.values
        tags = torch.from_numpy(self.tag_scores.argmax(-1))
        best = {"upos": tags.tolist()} if values["upos"] else {}
        if any("upos" in cells for example in self.examples for cells in example.cells):
            rows = [
                [UNKNOWN if "upos" in c and c["upos"] not in values["upos"] else 0 for c in e.cells]
                for e in self.examples
            ]
            tags = tags.masked_fill(pad_rows(rows, 0, tags.device) == UNKNOWN, UNKNOWN)
        for column, (indices, probabilities, mask) in self.columns.items():
            choices = (probabilities * mask[tags]).numpy().argmax(-1)
            best[column] = np.array(indices)[choices].tolist()
        return [
            [
                {column: values[column][rows[row][word]] for column, rows in best.items()}
                for word in range(1, len(example.forms) + 1)
            ]
            for row, example in enumerate(self.examples)
        ]

    def decode_for_tag(self, row: int, word: int, tag: int) -> dict[str, str]:
        """Return the UPOS with index `tag`, and the word's best XPOS and FEATS for it."""
        values = self.vocabulary.values
        return {"upos": values["upos"][tag]} | {
            column: values[column][indices[int((probabilities[row, word] * mask[tag]).argmax())]]
            for column, (indices, probabilities, mask) in self.columns.items()
        }

    def decode_lemma(self, row: int, word: int, cells: Mapping[str, str]) -> str:
        vocabulary, form = self.vocabulary, self.examples[row].forms[word - 1]
        upos = cells.get("upos", "_")
        if lemma := vocabulary.lexicon.get(f"{form}\t{upos}"):
            return lemma
        rules = (vocabulary.values["lemma"][i] for i in self._lemma_rules[row, word].tolist())
        results = filter(None, (lemmas.apply_rule(rule, form) for rule in rules))
        candidates = list(islice(results, MAX_LEMMA_CANDIDATES)) or [form]
        if upos == "AUX":
            kind = "copulas" if get_base_relation(cells["deprel"]) == "cop" else "auxiliaries"
            if permitted := vocabulary.values.get(kind):
                lemma = next((lemma for lemma in candidates if lemma in permitted), None)
                return lemma or get_close_matches(candidates[0], permitted, 1, 0)[0]
        if candidates[0].lower() == form.lower():
            return candidates[0]
        # "reflected" fits the rule of "hoped" as well as its own, but only "reflect" is a verb.
        known = (c for c in candidates if c != form and (c, upos) in vocabulary.known_lemmas)
        return next(known, candidates[0])

    def _apply_pins(self) -> None:
        """Exclude each UPOS that contradicts a pinned UPOS, and penalize it for XPOS or FEATS."""
        indices, masks = self.vocabulary.indices, self.vocabulary.upos_masks
        for row, example in enumerate(self.examples):
            for word, pins in enumerate(example.cells, 1):
                if not pins or not indices["upos"]:
                    continue
                scores = self.tag_scores[row, word]
                if (tag := indices["upos"].get(pins.get("upos", ""))) is not None:
                    scores[:], scores[tag] = EXCLUDED, 0
                    continue
                for column in pins.keys() & self.columns.keys():
                    if pins[column] != "_" and pins[column] in indices[column]:
                        scores[~masks[column][:-1, indices[column][pins[column]]]] -= (
                            MISMATCH_PENALTY
                        )
