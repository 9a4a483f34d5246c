"""The result types of validation."""

from typing import Literal, NamedTuple

from annotator.treebank.sentence import Sentence

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")

NON_PROJECTIVE = "non-projective"
UNFINISHED = "unfinished"
RULE_PREFIX = "rule:"


class Problem(NamedTuple):
    kind: str
    """The official validator's test id, one of our own, or `rule:NAME`."""
    severity: Severity
    message: str
    node: str | None = None
    """The ID of the word, multiword token or empty node; None for the whole sentence."""
    related: tuple[int, ...] = ()
    """Other words involved, such as those that make an arc non-projective."""
    by_punctuation: bool = False
    """True if re-attaching punctuation fixes the problem."""
    offset: int | None = None
    """The zero-based line in the sentence's source, if `node` does not determine it."""

    @property
    def word(self) -> int | None:
        """The word to select: the first of a multiword token, or the one before an empty node."""
        first = (self.node or "").replace(".", "-").partition("-")[0]
        return int(first) or None if first.isdecimal() else None

    def get_line_offset(self, sentence: Sentence) -> int:
        """Return the problem's zero-based line in the source of `sentence`."""
        if self.offset is not None:
            return self.offset
        above = bool(sentence.layout.header) + len(sentence.comments)
        return next((n for n, row in enumerate(sentence.rows, above) if row.id == self.node), above)


class LocatedProblem(NamedTuple):
    """A problem with its file name and line number."""

    file: str
    line: int
    sent_id: str | None
    problem: Problem

    def to_json(self) -> dict[str, object]:
        problem, node = self.problem, self.problem.node
        return {
            "file": self.file,
            "line": self.line,
            "sent_id": self.sent_id,
            "word": int(node) if node and node.isdecimal() else node,
            "kind": problem.kind,
            "severity": problem.severity,
            "message": problem.message,
            "related": problem.related,
            "by_punctuation": problem.by_punctuation,
        }

    def __str__(self) -> str:
        problem = self.problem
        where = " ".join(filter(None, (self.sent_id, problem.node and f"word {problem.node}")))
        head = f"{self.file}:{self.line}: {problem.severity} {problem.kind}"
        return f"{head}: {problem.message}" + (f" [{where}]" if where else "")
