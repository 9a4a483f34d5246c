"""The parity case for `parse`, in a project that declares its model."""

from pathlib import Path

import annotator
from annotator.formats.conllu.writer import serialize
from annotator.gui.parsing.plugin import get_parser_controller
from annotator.treebank import provenance
from tests.parity.harness import BANK, SENTENCES, SETTINGS

MODEL = Path(__file__).parents[1] / "compatibility" / "0.1.0" / "models" / "default"


class Parse:
    command = "parse"

    def prepare(self, front_ends):
        Path("annotator.toml").write_text(f"{SETTINGS}model = '{MODEL}'\n")
        unannotated = map(provenance.clear_annotation, SENTENCES[20:])
        front_ends.write_file(BANK, [*SENTENCES[:20], *unannotated])

    def run_command(self, front_ends):
        return front_ends.run_command("parse", BANK, "--beam", "8")

    def call_api(self, front_ends):
        return annotator.parse(BANK, beam=8).serialize()

    def use_window(self, front_ends):
        window = front_ends.open_window()
        window.preferences.set("parser.learn", False)
        window.trigger_action("parser.preannotate")
        preannotator = get_parser_controller(window).preannotator
        front_ends.wait_until(lambda: preannotator.batch_task is None)
        return serialize(window.state.document)

    def check_result(self, text):
        assert text.count("# parser = annotator:default ") == 10
