"""Builds the `DiagramModel` of a sentence from its cells, an overlay and the drawing options."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from annotator.drawing.model import (
    CAPTION_ROW,
    ROOT,
    Cell,
    DiagramModel,
    Edge,
    MultiwordToken,
    Node,
    State,
)
from annotator.drawing.options import DrawingOptions
from annotator.drawing.overlay import CONFIDENCE_THRESHOLD, Overlay
from annotator.drawing.rows import (
    MORPHEME_GLOSS_ROW,
    MORPHEME_ROW,
    CellProvenance,
    find_prefixes,
    get_cell_value,
    is_misc_key,
    sort_row_names,
    split_morphemes,
)
from annotator.drawing.text import (
    add_right_to_left_marks,
    find_reversed_words,
    is_right_to_left,
    replace_unprintable,
    truncate_text,
)
from annotator.treebank import enhanced, fields, provenance, stale_edges, tree, word_notes
from annotator.treebank.sentence import Row, Sentence
from annotator.treebank.word_notes import NoteTarget

MAX_WORDS = 600

_MAX_SCREEN_TEXT_LENGTH = 32
_TAGSET_ROWS = ("upos", "xpos", "feats", "deprel")
_MAX_QUOTED_FORMS = 6
_EMPTY_CELL = Cell(("–",), State.FADED)


def build_diagram_model(
    sentence: Sentence, overlay: Overlay, options: DrawingOptions
) -> DiagramModel:
    """Return the model of `sentence`, or an empty model with an error message."""
    if error_message := get_drawing_error(sentence):
        return DiagramModel(error_message=replace_unprintable(error_message))
    return _ModelBuilder(sentence, overlay, options).build_model()


def get_drawing_error(sentence: Sentence) -> str:
    """Return the reason why `sentence` cannot be drawn, or an empty string."""
    if sentence.fault:
        return f"the sentence cannot be drawn: {sentence.fault}"
    if len(sentence.words) > MAX_WORDS:
        return (
            f"{len(sentence.words)} words exceed the diagram's limit of {MAX_WORDS}; split it first"
        )
    return ""


class _ModelBuilder:
    """Computes the sentence-level facts once, for use by each node and edge."""

    def __init__(self, sentence: Sentence, overlay: Overlay, options: DrawingOptions) -> None:
        self.sentence, self.overlay, self.options = sentence, overlay, options
        self.words, self.heads = sentence.words, sentence.heads
        self.right_to_left = is_right_to_left(sentence.forms)
        self.compared = [
            (name, other) for name, other in overlay.compared if len(other.words) == len(self.words)
        ]
        self.shows_enhanced = options.enhanced and not self.compared
        self.protected = (
            provenance.get_protected_columns(sentence) if self._shows_provenance() else None
        )
        self.non_projective_causes = tree.find_non_projective(self.heads) if options.states else {}
        self.tree_errors = {
            word: problem.message
            for problem in (tree.find_problems(self.heads) if options.states else ())
            if problem.kind != "missing-head"
            for word in problem.words
        }
        self.crossed_arcs: dict[int, list[int]] = defaultdict(list)
        for word, causes in self.non_projective_causes.items():
            for cause in causes:
                self.crossed_arcs[cause].append(word)

        self.cell_provenance = (
            CellProvenance(sentence) if options.states and not self.compared else None
        )
        self.open_rows = sort_row_names(options.open_rows)
        self.folded = {
            word: descendants
            for word in options.folded
            if word <= len(self.words)
            and (descendants := set(tree.get_descendants(self.heads, word)) - {word})
        }

    def build_model(self) -> DiagramModel:
        hidden = {str(word) for descendants in self.folded.values() for word in descendants}
        visible_rows = [
            row
            for row in self.sentence.rows
            if (row.is_word and row.id not in hidden) or (row.is_empty_node and self.shows_enhanced)
        ]
        names = [
            name
            for name in sort_row_names((*self.open_rows, *self.options.rows))
            if name in self.open_rows
            or any(get_cell_value(self.sentence, row, name) != "_" for row in visible_rows)
        ]
        names += [CAPTION_ROW] if self.overlay.captions else []
        edges = [*self._build_arcs(), *self._build_compared_arcs()]
        edges += self._build_enhanced_edges() if self.shows_enhanced else []
        reversed_indices = find_reversed_words([r.form for r in visible_rows], self.right_to_left)
        node_ids = {ROOT, *(row.id for row in visible_rows)}
        annotators = [self.overlay.name or "this file", *(name for name, _ in self.compared)]
        return DiagramModel(
            nodes=tuple(
                self._build_node(row, names, index in reversed_indices)
                for index, row in enumerate(visible_rows)
            ),
            edges=tuple(e for e in edges if e.head in node_ids and e.dependent in node_ids),
            tokens=tuple(t for t in self._build_tokens() if {t.first, t.last} <= node_ids),
            rows=tuple(names),
            right_to_left=self.right_to_left,
            annotators=tuple(map(replace_unprintable, annotators)) if self.compared else (),
        )

    def _shows_provenance(self) -> bool:
        return self.options.states and not self.compared and provenance.is_predicted(self.sentence)

    def _format_text(self, text: str) -> str:
        return replace_unprintable(
            truncate_text(text, _MAX_SCREEN_TEXT_LENGTH) if self.options.states else text
        )

    def _format_form(self, form: str, is_reversed: bool = False) -> str:
        text = self._format_text(form)
        return add_right_to_left_marks(text) if self.right_to_left != is_reversed else text

    def _build_tokens(self) -> Iterator[MultiwordToken]:
        for token in self.sentence.tokens:
            first, last = token.span
            if token.is_range and 1 <= first <= last <= len(self.words):
                yield MultiwordToken(str(first), str(last), self._format_form(token.form))

    def _build_node(self, row: Row, names: list[str], is_reversed: bool) -> Node:
        word = int(row.id) if row.is_word else None
        cells = {name: self._build_cell(row, word, name) for name in names}
        if word is None:
            form = self._format_form(row.id if row.form == "_" else row.form, is_reversed)
            return Node(row.id, form, cells, State.EMPTY_NODE, ("An empty node",), is_reversed)
        state, descriptions = State.PLAIN, list(self._align_morphemes(cells))
        form = self._format_form(row.form, is_reversed)
        if descendants := self.folded.get(word):
            state |= State.FOLDED
            form += f" +{len(descendants)}"
            descriptions.append(f"Folded: {self._quote_forms(sorted(descendants))}")
        for flag, description in self._get_note_states(row, NoteTarget.WORD):
            state |= flag
            descriptions.append(description)
        if word in self.overlay.highlighted:
            state |= State.HIGHLIGHTED
        if word in self.overlay.faded:
            state |= State.FADED
        if self.heads[word - 1] is None and self.options.states:
            state |= State.UNATTACHED
            descriptions.append("No head yet")
        if self.heads[word - 1] == word and self.options.states:
            state |= State.INVALID
            descriptions.append("It is its own head")
        if word in self.overlay.problems:
            state |= State.INVALID
            descriptions.append(self.overlay.problems[word])
        if word in self.crossed_arcs:
            state |= State.NON_PROJECTIVE
            descriptions.append(
                f"Makes the arc to {self._quote_forms(self.crossed_arcs[word])} non-projective"
            )
        return Node(row.id, form, cells, state, tuple(descriptions), is_reversed)

    def _align_morphemes(self, cells: dict[str, Cell]) -> Iterator[str]:
        """Split each MISC cell that has as many parts as MSeg. Yield an error if MGloss has not."""
        segmentation = cells.get(MORPHEME_ROW, _EMPTY_CELL)
        if segmentation is _EMPTY_CELL or len(segmentation.lines) != 1:
            return
        count = len(split_morphemes(segmentation.lines[0]))
        prefixes = find_prefixes("".join(cells.get(MORPHEME_GLOSS_ROW, _EMPTY_CELL).lines[:1]))
        for name, cell in cells.items():
            if cell is _EMPTY_CELL or len(cell.lines) != 1 or not is_misc_key(self.sentence, name):
                continue
            morphemes = split_morphemes(cell.lines[0], prefixes)
            if len(morphemes) == count > 1:
                cells[name] = cell._replace(morphemes=morphemes)
            elif len(morphemes) != count and name == MORPHEME_GLOSS_ROW and self.options.states:
                cells[name] = cell._replace(state=cell.state | State.UNKNOWN_LABEL)
                yield f"{MORPHEME_ROW} has {count} morphemes, but {name} has {len(morphemes)}"

    def _get_note_states(self, row: Row, target: NoteTarget) -> Iterator[tuple[State, str]]:
        if self.options.states and word_notes.has_word_notes(row.misc):
            if word_notes.is_flagged(row, target):
                yield State.FLAGGED, "Flagged"
            if note := word_notes.get_note(row, target):
                yield State.HAS_NOTE, f"Note: {note}"

    def _build_cell(self, row: Row, word: int | None, name: str) -> Cell:
        if name == CAPTION_ROW:
            caption = self.overlay.captions.get(word or 0)
            return Cell((self._format_text(caption),) if caption else ())
        value = get_cell_value(self.sentence, row, name)
        lines, state = _format_cell_lines(value, name, self.options.states), State.PLAIN
        if word is not None and self.compared:
            compared_lines = (
                line
                for _, other in self.compared
                for line in _format_cell_lines(
                    get_cell_value(other, other.words[word - 1], name), name, self.options.states
                )
            )
            if differing := [f"≠ {x}" for x in dict.fromkeys(compared_lines) if x not in lines]:
                return Cell((*lines, *differing), State.HIGHLIGHTED)
        if not lines and name in self.open_rows:
            return _EMPTY_CELL
        if word is None:
            return Cell(lines)
        if self.cell_provenance is not None:
            state = self.cell_provenance.get_state(row, name)
        if name in self.overlay.changed.get(word, ()):
            state |= State.CHANGED
        if (
            name in _TAGSET_ROWS
            and (tagset := self.options.tagset)
            and not tagset.is_declared(name, value)
        ):
            state |= State.UNKNOWN_LABEL
        return Cell(lines, state)

    def _build_arcs(self) -> Iterator[Edge]:
        for word, (row, head) in enumerate(zip(self.words, self.heads, strict=True), 1):
            if head is None or head == word:
                continue
            state, descriptions = State.PLAIN, []
            for flag, description in self._get_arc_states(word, row):
                state |= flag
                descriptions.append(description)
            disputed = any(_is_arc_different(row, s.words[word - 1]) for _, s in self.compared)
            if self.compared and not disputed:
                state |= State.FADED
            yield Edge(
                str(head),
                row.id,
                replace_unprintable(row.deprel),
                state,
                annotator=0 if disputed else None,
                causes=tuple(map(str, self.non_projective_causes.get(word, ()))),
                descriptions=tuple(descriptions),
            )

    def _get_arc_states(self, word: int, row: Row) -> Iterator[tuple[State, str]]:
        yield from self._get_note_states(row, NoteTarget.ARC)
        if self.protected:
            pins, confidence = provenance.get_word_pins(row), self.overlay.confidence.get(word)
            if "head" in pins:
                yield State.PINNED_HEAD, "The head is pinned"
            elif "head" not in self.protected[word - 1]:
                confidence_text = "" if confidence is None else f", {confidence:.0%} sure"
                is_uncertain = confidence is not None and confidence < CONFIDENCE_THRESHOLD
                yield (
                    State.PREDICTED | (State.UNCERTAIN if is_uncertain else State.PLAIN),
                    f"The parser's{confidence_text}",
                )
            if "deprel" in pins:
                yield State.PINNED_LABEL, "The label is pinned"
        if {"head", "deprel"}.intersection(self.overlay.changed.get(word, ())):
            yield State.CHANGED, "The parser has just changed this"
        if word in self.non_projective_causes:
            causes = self._quote_forms(self.non_projective_causes[word])
            yield State.NON_PROJECTIVE, f"Non-projective: not under its head, but between: {causes}"
        if word in self.tree_errors:
            yield State.INVALID, f"Not a tree: {self.tree_errors[word]}"
        if self.options.tagset and not self.options.tagset.is_declared("deprel", row.deprel):
            yield State.UNKNOWN_LABEL, "This label is not in the tag set"

    def _build_compared_arcs(self) -> Iterator[Edge]:
        for number, (name, sentence) in enumerate(self.compared, 1):
            for own, other in zip(self.words, sentence.words, strict=True):
                if _is_arc_different(own, other) and other.head not in ("_", other.id):
                    # Color alone does not distinguish three annotators in grayscale.
                    owner = f"{truncate_text(name, 10)}: " if len(self.compared) > 1 else ""
                    label, head = self._format_text(owner + other.deprel), str(int(other.head))
                    yield Edge(
                        head, own.id, label, below=True, annotator=number, descriptions=(name,)
                    )

    def _build_enhanced_edges(self) -> Iterator[Edge]:
        basic = {enhanced.get_basic_edge(word) for word in self.words}
        stale = (
            stale_edges.find_unverified_stale_edges(self.sentence) if self.options.states else ()
        )
        for edge in dict.fromkeys(enhanced.get_edges(self.sentence)):
            if edge.head == edge.dependent:
                continue
            state, description = State.ENHANCED, "An enhanced edge"
            if edge in stale:
                state, description = (
                    state | State.STALE,
                    "An enhanced edge that an edit may have outdated",
                )
            elif edge in basic and not self.options.repeated_edges:
                continue
            label = replace_unprintable(edge.label)
            yield Edge(
                edge.head, edge.dependent, label, state, below=True, descriptions=(description,)
            )

    def _quote_forms(self, words: Sequence[int]) -> str:
        forms = [
            f"“{self._format_text(self.words[word - 1].form)}”"
            for word in words[:_MAX_QUOTED_FORMS]
        ]
        return ", ".join(forms) + (", …" if len(words) > _MAX_QUOTED_FORMS else "")


@lru_cache(maxsize=8192)
def _format_cell_lines(value: str, name: str, truncates: bool) -> tuple[str, ...]:
    is_list = name in ("feats", "misc", "deps")
    lines = fields.split_items(value) if is_list or value == "_" else [value]
    max_length = _MAX_SCREEN_TEXT_LENGTH * (1 if is_list else 2) if truncates else len(value)
    return tuple(replace_unprintable(truncate_text(line, max_length)) for line in lines)


def _is_arc_different(own: Row, other: Row) -> bool:
    return (own.head, own.deprel) != (other.head, other.deprel)
