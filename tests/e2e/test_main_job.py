"""End-to-end test without mocks: the bundled parser process, mouse events and real files."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from udtools.validator import Validator

from annotator.gui.parsing.plugin import get_parser_controller
from annotator.gui.sentences.list_view import SentenceList
from annotator.treebank import provenance
from annotator.treebank.sentence import Row, Sentence
from tests.gui.diagram.driver import UserDriver
from tests.gui.files.dialog_helpers import choose_file
from tests.gui.input_events import get_status_message
from tests.gui.parsing.helpers import TIMEOUT_MS


def build_sentence(sent_id, text, lines):
    """A sentence from lines of form, tag, head and label. Each of ours ends in a full stop."""
    cells = [line.split() for line in lines.split(",")]
    rows = [
        Row(str(number), form, upos=upos, head=head, deprel=deprel)
        for number, (form, upos, head, deprel) in enumerate(cells, 1)
    ]
    rows[-2] = rows[-2].with_cells(misc="SpaceAfter=No")
    return Sentence.from_rows(rows, [f"# sent_id = {sent_id}", f"# text = {text}"])


def build_whales_sentence(space):
    return build_sentence(
        "whales",
        "Scientists count whales from space.",
        "Scientists NOUN 2 nsubj, count VERB 0 root, whales NOUN 2 obj, from ADP 5 case,"
        f"space NOUN {space}, . PUNCT 2 punct",
    )


def build_letter_sentence(yesterday):
    return build_sentence(
        "letter",
        "A letter arrived yesterday that nobody could read.",
        f"A DET 2 det, letter NOUN 3 nsubj, arrived VERB 0 root, yesterday NOUN 3 {yesterday},"
        "that PRON 8 obj, nobody PRON 8 nsubj, could AUX 8 aux, read VERB 2 acl:relcl,"
        ". PUNCT 3 punct",
    )


FINISHED = build_sentence(
    "tide", "Tides turn.", "Tides NOUN 2 nsubj, turn VERB 0 root, . PUNCT 2 punct"
)


def correct_sentence(user, expected, wait):
    """Correct the leftmost wrong cell, heads first and by dragging, until none remains."""
    for _ in range(3 * len(expected.words)):
        wrong = [
            (column, int(right.id), getattr(right, column))
            for column in ("head", "deprel", "upos")
            for shown, right in zip(user.state.sentence.words, expected.words, strict=True)
            if getattr(shown, column) != getattr(right, column)
        ]
        if not wrong:
            return
        column, word, value = wrong[0]
        if column == "head" and value != "0":
            user.drag(word, int(value))
        else:
            user.state.select_words(word)
            user.press_keys({"head": "R", "deprel": "L", "upos": "T"}[column])
            if column != "head":
                user.submit_text(value)
        wait()
    raise AssertionError(f"corrections do not converge: {wrong}")


def format_expected_text(expected, shown, parser):
    """The lines expected on disk. Lemmas, XPOS and features were predicted and not shown."""
    lines = [*expected.comments, "# status = done", f"# parser = {parser}"]
    lines += ["# unverified = xpos feats lemma", "# annotator = first"]
    for right, proposed in zip(expected.words, shown.words, strict=True):
        row = right.with_cells(lemma=proposed.lemma, xpos=proposed.xpos, feats=proposed.feats)
        lines.append("\t".join(row[:10]))
    return "\n".join(lines) + "\n\n"


def compute_attachment_scores(first, second):
    pairs = [
        pair
        for one, other in zip(first, second, strict=True)
        for pair in zip(one.words, other.words, strict=True)
    ]
    attached = [(a, b) for a, b in pairs if a.head == b.head]
    labelled = [a for a, b in attached if a.deprel.split(":")[0] == b.deprel.split(":")[0]]
    return [100 * len(right) / len(pairs) for right in (attached, labelled)]


def get_file_scores(window):
    """UAS and LAS for the file, by the name in the Compare panel's first column."""
    grid = window.panels.get_panel("compare").scores_page.scores
    return {
        grid.get_cell(row, 0).text(): [grid.get_cell(row, column).text() for column in (4, 5)]
        for row in range(grid.rowCount())
    }


def test_pre_annotate_drag_flag_compare_and_save(make_window, qtbot, tmp_path):
    path, second = tmp_path / "first.conllu", tmp_path / "second.conllu"
    words_only = [
        provenance.clear_annotation(sentence)
        for sentence in (build_whales_sentence("2 obl"), build_letter_sentence("obl"))
    ]
    path.write_bytes("".join(s.source for s in (*words_only, FINISHED)).encode())
    window = make_window(None)
    window.preferences.set("annotator", "first")
    window.open_requested.emit([path])
    window.started.emit()
    state, controller, user = window.state, get_parser_controller(window), UserDriver(window)
    qtbot.waitUntil(lambda: len(state.document) == 3, timeout=TIMEOUT_MS)

    user.press_keys("Ctrl+R")
    qtbot.waitUntil(
        lambda: all(provenance.get_status(s) == "parsed" for s in state.document[:2]),
        timeout=TIMEOUT_MS,
    )
    initial_parses = state.document[:2]
    parser = initial_parses[0].meta("parser").split()[0]

    # Both attachments are grammatical. The user chooses the one that the parser did not.
    mine, theirs = ("3 nmod", "2 obl") if user.heads[4] == 2 else ("2 obl", "3 nmod")
    gold_sentences = [build_whales_sentence(mine), build_letter_sentence("obl:unmarked")]
    second.write_bytes(
        "".join(
            s.source
            for s in (build_whales_sentence(theirs), build_letter_sentence("obj"), FINISHED)
        ).encode()
    )

    def wait_for_parser():
        qtbot.waitUntil(lambda: not controller.reparser.is_busy, timeout=TIMEOUT_MS)

    expected = ""
    for sentence in gold_sentences:
        correct_sentence(user, sentence, wait_for_parser)
        if sentence is gold_sentences[0]:
            assert provenance.get_status(state.sentence) == "draft"
            assert "head" in provenance.get_pins(state.sentence)[4]
        expected += format_expected_text(sentence, state.sentence, parser)
        user.press_keys("Return")

    user.press_keys("N")
    qtbot.waitUntil(lambda: (state.index, state.word) == (1, 8))
    assert "“arrived yesterday”" in get_status_message(window)
    assert user.editor.diagram.get_arc("8").edge.causes == ("3", "4")
    badges = window.findChild(SentenceList).model().get_entry(1)[2]
    assert "1 non-projective arc" in [badge.tooltip for badge in badges]

    QTimer.singleShot(0, lambda: choose_file(second)(QApplication.activeModalWidget()))
    user.press_keys("Ctrl+D")
    against_parser = [
        f"{score:.2f}" for score in compute_attachment_scores(gold_sentences, initial_parses)
    ]

    def assert_scores_shown():
        scores = get_file_scores(window)
        assert scores.pop("second") == ["94.44", "88.89"]  # 17 and 16 of 18 words.
        assert list(scores.values()) == [against_parser]

    qtbot.waitUntil(lambda: "second" in get_file_scores(window), timeout=TIMEOUT_MS)
    qtbot.waitUntil(assert_scores_shown, timeout=20_000)

    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    user.press_keys("Ctrl+S")
    qtbot.waitUntil(lambda: not state.document.is_modified, timeout=TIMEOUT_MS)
    assert path.read_bytes() == (expected + FINISHED.source).encode()
    with path.open(encoding="utf-8") as saved:
        verdict = Validator(lang="en", level=3, output=None).validate_file_handle(saved)
    assert [str(incident) for incident in verdict.error_tracker if incident.is_error()] == []
    assert window.close()
