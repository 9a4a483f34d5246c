"""The options of training and its report. Importing this loads no torch."""

from dataclasses import dataclass, field
from pathlib import Path

PRESETS = {
    "default": "a neural transition parser, guided by a biaffine arc scorer",
    "malt": "transitions from a linear classifier over indicator features (Nivre and Hall 2005)",
    "chen-manning": "transitions from a feed-forward network over 48 features "
    "(Chen and Manning 2014)",
    "biaffine": "graph-based: the best-scoring tree (Dozat and Manning 2017)",
}
NON_PROJECTIVE = {
    "swap": "build crossing arcs directly: with SWAP, or as a maximum spanning tree",
    "pseudo-projective": "lift crossing arcs for training and restore them after parsing",
    "projective": "never build crossing arcs; the biaffine preset uses Eisner's algorithm",
}
MIN_TRAINING_SENTENCES = 5
MAX_WORDS = 500
MAX_BEAM_WIDTH = 256
MAX_LISTED_SENTENCES = 10


@dataclass(frozen=True)
class TrainingOptions:
    """None leaves the choice to the trainer, or to the model that training starts from."""

    preset: str | None = None
    encoder: str | None = None
    start_from: Path | str | None = None  # a directory, a bundled model's name, or "scratch"
    epochs: int | None = None
    non_projective: str | None = None
    global_training: bool = False
    language: str | None = None
    name: str | None = None
    columns: tuple[str, ...] | None = None  # those that the project's people annotate
    with_tokenizer: bool = True
    seed: int = 0
    force: bool = False  # write into a directory that holds other files


@dataclass
class TrainingReport:
    """Sentences are identified by their id, or else by their number."""

    sentences: int = 0
    words: int = 0
    partial: list[str] = field(default_factory=list)
    skipped: dict[str, list[str]] = field(default_factory=dict)  # by reason
    held_out: int = 0
    scores: dict[str, float] = field(default_factory=dict)
    seconds: float = 0.0
    warnings: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        lines = [
            f"Trained on {self.sentences:,} sentences, {self.words:,} words, "
            f"in {self.seconds:.0f} s."
        ]
        if self.partial:
            lines.append(f"Used in part, having no whole tree: {_format_names(self.partial)}")
        lines += [f"Left out, {why}: {_format_names(names)}" for why, names in self.skipped.items()]
        if self.scores:
            figures = ", ".join(f"{name} {score:.1f}" for name, score in self.scores.items())
            lines.append(f"On {self.held_out:,} held-out sentences: {figures}")
        return lines


def _format_names(names: list[str]) -> str:
    more = ", …" if len(names) > MAX_LISTED_SENTENCES else ""
    return f"{len(names):,} ({', '.join(names[:MAX_LISTED_SENTENCES])}{more})"
