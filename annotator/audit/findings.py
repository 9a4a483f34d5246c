"""The items of the audit: their identity, their repair, and their reranking by verdicts."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from annotator.audit.evidence import Evidence
from annotator.search.changes import get_head_form
from annotator.treebank import tree
from annotator.treebank.edits import cell_edits
from annotator.treebank.errors import EditRefused
from annotator.treebank.sentence import Sentence

# The prior variance, in log-odds, of an offset that all findings of a group or pattern share.
_GROUP_VARIANCE, _PATTERN_VARIANCE = 3.0, 1.0


@dataclass(frozen=True)
class Finding:
    """One suspect word. `word` is 0 for a finding about the whole sentence."""

    index: int
    word: int
    sentence: Sentence
    score: float
    """The estimated probability that the annotation is wrong."""
    evidence: tuple[Evidence, ...]
    """The strongest first."""
    repair: Mapping[tuple[int, str], str] = field(default_factory=dict)
    """New cell values by word number and column. It can include other words than `word`."""
    suggestion: str | None = None
    """The description of `repair`."""
    pattern: str = ""
    """The type of the change, such as `obl → nmod on NOUN`."""
    group: str = ""
    """The `pattern` with its word. Findings of one group have the same cause."""
    counterpart: int | None = None
    """The index of a duplicate sentence to compare with."""

    @property
    def kind(self) -> str:
        return self.evidence[0].kind

    @property
    def reason(self) -> str:
        return self.evidence[0].reason

    @cached_property
    def key(self) -> str:
        """The identity under which a dismissal is stored."""
        fingerprint = compute_fingerprint(self.sentence, self.word)
        is_duplicate = not self.word and self.kind == "duplicate"
        return _hash_parts([fingerprint, self.kind]) if is_duplicate else fingerprint

    def is_current_for(self, sentence: Sentence) -> bool:
        """Return True if the word's annotation in `sentence` is still the audited one."""
        return sentence == self.sentence or (
            bool(self.word)
            and sentence.forms == self.sentence.forms
            and compute_fingerprint(sentence, self.word) == self.key
        )

    def apply_fix(self, sentence: Sentence) -> Sentence:
        """Apply `repair` as a manual edit. `sentence` may have been edited in other cells."""
        if not self.repair:
            raise EditRefused("there is no suggestion here; edit the word yourself")
        if not self.is_current_for(sentence) or any(
            getattr(sentence.words[word - 1], column)
            not in (value, getattr(self.sentence.words[word - 1], column))
            for (word, column), value in self.repair.items()
        ):
            raise EditRefused("the annotation has changed since the audit")
        result = apply_cells(sentence, self.repair)
        if tree.is_tree(sentence.heads) and not tree.is_tree(result.heads):
            raise EditRefused("the suggestion no longer fits the edited tree")
        return result


def apply_cells(sentence: Sentence, cells: Mapping[tuple[int, str], str]) -> Sentence:
    return cell_edits.set_cells(sentence, dict(cells.items()))


def compute_fingerprint(sentence: Sentence, word: int) -> str:
    """Identify a word and its annotation without word numbers, which other edits can shift."""
    parts = [sentence.sent_id or sentence.text]
    if word:
        row = sentence.words[word - 1]
        occurrence = sentence.forms[:word].count(row.form)
        parts += [row.form, str(occurrence), row.lemma, row.upos, row.feats, row.deprel]
        parts.append(get_head_form(sentence, row.head))
    return _hash_parts(parts)


def rerank_findings(findings: Iterable[Finding], verdicts: Mapping[str, bool]) -> list[Finding]:
    """Sort by probability, updated by `verdicts`: True for a fixed key, False for a dismissed one.

    Each verdict moves the findings of its group, and less so those of its pattern, by one Newton
    step on a shared log-odds offset.
    """
    findings = list(findings)
    residuals: dict[str, float] = defaultdict(float)
    precisions: dict[str, float] = defaultdict(float)
    for finding in findings:
        if finding.pattern and finding.key in verdicts:
            for name in {finding.group, finding.pattern}:
                residuals[name] += verdicts[finding.key] - finding.score
                precisions[name] += finding.score * (1 - finding.score)

    def update_score(finding: Finding) -> Finding:
        if finding.pattern not in residuals or finding.key in verdicts:
            return finding
        variances = (finding.group, _GROUP_VARIANCE), (finding.pattern, _PATTERN_VARIANCE)
        offset = sum(residuals.get(n, 0) / (1 / v + precisions.get(n, 0)) for n, v in variances)
        odds = finding.score * math.exp(max(-30, min(30, offset)))
        return replace(finding, score=odds / (odds + 1 - finding.score))

    return sorted(
        map(update_score, findings), key=lambda each: (-each.score, each.index, each.word)
    )


def _hash_parts(parts: list[str]) -> str:
    return hashlib.sha256("\t".join(parts).encode()).hexdigest()[:20]
