"""What the audit is given besides the trees: validation results and duplicate sentences."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from annotator.audit.duplicates import Duplicate, align_words
from annotator.audit.evidence import Evidence, WordLocation
from annotator.audit.findings import Finding, apply_cells
from annotator.search.changes import describe_change, get_head_form
from annotator.treebank.errors import EditRefused
from annotator.treebank.sentence import Sentence

# A validator error is certain, so these only order it among the estimated probabilities. A
# structural error can be the fault of a neighbouring word; the others come in long runs that the
# Problems list and one rewrite handle better.
STRUCTURAL_ERROR_SCORE, OTHER_ERROR_SCORE = 0.5, 0.1
DIFFERING_DUPLICATE_SCORE, DUPLICATE_SCORE = 0.5, 0.05


class Violation(NamedTuple):
    """A validation error. `word` is 0 if it concerns the whole sentence."""

    word: int
    message: str
    is_structural: bool
    """True if a head, a relation or a UPOS causes it."""
    fix: Mapping[tuple[int, str], str]

    @property
    def score(self) -> float:
        return STRUCTURAL_ERROR_SCORE if self.is_structural else OTHER_ERROR_SCORE


@dataclass
class AuditContext:
    sentences: Sequence[Sentence]
    is_acceptable: Callable[[Sentence, Sentence], bool]
    """Returns True if the second sentence has no validation error that the first lacks."""
    name_sentence: Callable[[int], str]
    violations: dict[WordLocation, Violation] = field(default_factory=dict)
    duplicates: dict[WordLocation, tuple[int, int]] = field(default_factory=dict)
    """For a word that a duplicate sentence annotates differently, its counterpart there."""
    duplicate_ratios: dict[WordLocation, float] = field(default_factory=dict)
    """The share of the word's counterparts that differ from it."""

    def add_violations(self, index: int, violations: Iterable[Violation]) -> None:
        for violation in sorted(violations, key=lambda each: not each.is_structural):
            self.violations.setdefault((index, violation.word), violation)

    def add_duplicates(self, duplicates: Sequence[Duplicate]) -> None:
        copy_counts: dict[int, int] = defaultdict(int)
        differing_counts: dict[WordLocation, int] = defaultdict(int)
        for duplicate in duplicates:
            copy_counts[duplicate.original] += 1
            for word, other in duplicate.differences:
                self.duplicates[duplicate.index, word] = duplicate.original, other
                self.duplicates[duplicate.original, other] = duplicate.index, word
                differing_counts[duplicate.original, other] += 1
        for (index, word), counterpart in self.duplicates.items():
            if index in copy_counts:
                ratio = differing_counts.get((index, word), 1) / copy_counts[index]
            else:  # The copies that differ from the original are taken to agree with each other.
                ratio = 1 - (differing_counts[counterpart] - 1) / copy_counts[counterpart[0]]
            self.duplicate_ratios[index, word] = ratio

    def explain_duplicate(self, location: WordLocation) -> Evidence:
        index, word = self.duplicates[location]
        other = self.sentences[index]
        row = other.words[word - 1]
        cells = {"upos": row.upos}
        head = align_words(other, self.sentences[location[0]]).get(int(row.head))
        if head is not None:
            cells |= {"head": str(head), "deprel": row.deprel}
        reason = (
            f"In the duplicate {self.name_sentence(index)}, this word is {row.upos} and "
            f"{row.deprel} of “{get_head_form(other, row.head)}”."
        )
        return Evidence("duplicate", reason, ((index, word),), cells)

    def select_repair(
        self, sentence: Sentence, candidates: Iterable[Mapping[tuple[int, str], str]]
    ) -> tuple[Mapping[tuple[int, str], str], str | None]:
        """Return the first of `candidates` that adds no validation error, with its description."""
        for cells in candidates:
            try:
                result = apply_cells(sentence, cells)
            except EditRefused:
                continue
            if result != sentence and self.is_acceptable(sentence, result):
                return cells, describe_change(sentence, result)
        return {}, None

    def build_violation_finding(self, location: WordLocation) -> Finding:
        """Return the finding for a violation that no scorer has an opinion on."""
        violation, sentence = self.violations[location], self.sentences[location[0]]
        evidence = Evidence("invalid", violation.message)
        repair = self.select_repair(sentence, [violation.fix])
        return Finding(*location, sentence, violation.score, (evidence,), *repair)

    def iter_duplicate_findings(self, duplicates: Iterable[Duplicate]) -> Iterator[Finding]:
        """Yield one finding per repeated sentence."""
        for index, original, is_exact, differences in duplicates:
            sentence = self.sentences[index]
            forms = ", ".join(f"“{sentence.forms[word - 1]}”" for word, _ in differences[:5])
            outcome = f"it annotates {forms} differently" if forms else "their trees agree"
            verb = "repeats" if is_exact else "nearly repeats"
            reason = f"This sentence {verb} {self.name_sentence(original)}, and {outcome}."
            example = original, differences[0][1] if differences else 0
            evidence = Evidence("duplicate", reason, (example,))
            score = DIFFERING_DUPLICATE_SCORE if differences else DUPLICATE_SCORE
            yield Finding(index, 0, sentence, score, (evidence,), counterpart=original)
