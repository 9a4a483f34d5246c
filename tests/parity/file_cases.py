"""Parity cases for `convert`, `draw`, `merge`, `release`, `lexicon` and `enhance`."""

from pathlib import Path

from PySide6.QtWidgets import QApplication

import annotator
from annotator.formats.conllu.writer import serialize
from annotator.operations.lexicon import sort_summaries, to_json
from annotator.treebank import provenance
from annotator.treebank.edits import cell_edits
from tests.gui.files.dialog_helpers import choose_file, click_banner_button, get_banner_text
from tests.parity.harness import BANK, SENTENCES


class Convert:
    command = "convert"

    def run_command(self, front_ends):
        return front_ends.run_command("convert", BANK, "--to", "conllx")

    def call_api(self, front_ends):
        return annotator.convert(BANK, to_format="conllx")

    def use_window(self, front_ends):
        output = Path("out.conll").absolute()
        front_ends.answer(choose_file(output))
        front_ends.open_window().trigger_action("file.export_conllx")
        front_ends.wait_until(output.exists)
        return output.read_text()


class Draw:
    command = "draw"
    rows = ("lemma", "upos", "feats")

    def run_command(self, front_ends):
        arguments = "--id", "toy0-1", "--format", "tex", "--rows", ",".join(self.rows)
        return front_ends.run_command("draw", BANK, *arguments)

    def call_api(self, front_ends):
        annotator.draw(annotator.read(BANK)[0], "out.tex", rows=self.rows)
        return Path("out.tex").read_text()

    def use_window(self, front_ends):
        front_ends.open_window().trigger_action("diagram.copy_tex")
        return QApplication.clipboard().text()


class Merge:
    command = "merge"

    def prepare(self, front_ends):
        first, second = SENTENCES[:2]
        front_ends.write_file("base.txt", [first, second])
        for name, word, lemma in ((BANK, 1, "ours"), ("theirs.txt", 2, "theirs")):
            edited = cell_edits.set_cell(first, word, "lemma", lemma)
            front_ends.write_file(name, [edited, cell_edits.set_cell(second, 1, "lemma", lemma)])

    def run_command(self, front_ends):
        return front_ends.run_command("merge", "base.txt", BANK, "theirs.txt")

    def call_api(self, front_ends):
        return annotator.merge("base.txt", BANK, "theirs.txt").serialize()

    def use_window(self, front_ends):
        window = front_ends.open_window()
        front_ends.answer(*(choose_file(Path(n).absolute()) for n in ("theirs.txt", "base.txt")))
        window.trigger_action("file.merge")
        front_ends.wait_until(lambda: window.state.document.is_modified)
        return serialize(window.state.document)

    def check_result(self, text):
        first, second = annotator.read_text(text)
        assert [word.lemma for word in first.words[:2]] == ["ours", "theirs"]
        assert second.meta("conflict")


class Release:
    command = "release"

    def prepare(self, front_ends):
        Path("annotator.toml").write_text("")
        Path("out").mkdir()
        accepted = (provenance.accept(sentence, "A") for sentence in SENTENCES[:3])
        front_ends.write_file(BANK, [cell_edits.set_note(each, "private") for each in accepted])

    def run_command(self, front_ends):
        front_ends.run_command("release", BANK, "-o", "out")
        return Path("out", BANK).read_text()

    def call_api(self, front_ends):
        return annotator.release(BANK, "out").written_paths[0].read_text()

    def use_window(self, front_ends):
        window = front_ends.open_window()
        Path("out", BANK).write_text("someone's file")
        front_ends.answer(choose_file(Path("out").absolute()))
        window.trigger_action("audit.release")
        front_ends.wait_until(lambda: "already exists" in get_banner_text(window))
        click_banner_button(window, "Replace It")
        front_ends.wait_until(lambda: "Released" in get_banner_text(window))
        return Path("out", BANK).read_text()

    def check_result(self, text):
        assert text == serialize(SENTENCES[:3])


class Lexicon:
    command = "lexicon"

    def run_command(self, front_ends):
        return front_ends.run_json_command("lexicon", BANK)

    def call_api(self, front_ends):
        return list(map(to_json, annotator.read(BANK).lexicon()))

    def use_window(self, front_ends):
        panel = front_ends.open_window().show_panel("lexicon")
        front_ends.wait_until(lambda: panel.summaries)
        return list(map(to_json, sort_summaries(panel.summaries)))


class Enhance:
    command = "enhance"

    def run_command(self, front_ends):
        return front_ends.run_command("enhance", BANK)

    def call_api(self, front_ends):
        return annotator.enhance(BANK).serialize()

    def use_window(self, front_ends):
        window = front_ends.open_window()
        window.trigger_action("parser.enhance")
        front_ends.wait_until(lambda: window.state.document.is_modified)
        return serialize(window.state.document)
