"""Kill the window at random moments while it edits and saves, and check what is recovered.

    python -m benchmarks.kills [ROUNDS]

The editor process prints each edit's number once the document has applied it. The recovered text
must be the treebank after exactly that edit, or after the one that was in progress. In every second
round with a file, another program changes that file between the kill and the recovery; the result
must then also contain that change, without a conflict.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path
from typing import NamedTuple
from unittest import mock

lazy from PySide6.QtWidgets import QApplication

from annotator.editor.document.document import Document
from annotator.editor.persistence.reconciliation import merge_unsaved_work
from annotator.editor.persistence.recovery import find_unsaved_work
from annotator.formats.conllu.reader import read_file
from annotator.formats.conllu.writer import write_file
from annotator.runtime.paths import HOME_VARIABLE
from annotator.treebank.sentence import Sentence
from benchmarks.common import ROOT, describe_hardware, print_table
lazy from annotator.gui.app import build_window
lazy from annotator.gui.files import plugin as files

# All have the same text, and every fifth is an exact duplicate without an id.
INITIAL_SENTENCES = [
    Sentence.from_forms(["Whales", "sing", "loudly"] * 5, f"s{n}" if n % 5 else None)
    for n in range(600)
]
EXTERNAL_PREFIX = [Sentence.from_forms(["External", str(n)], f"x{n}") for n in range(2)]


class KillResult(NamedTuple):
    acknowledged_count: int
    is_intact: bool
    is_during_save: bool
    is_changed_on_disk: bool


def generate_edit(number: int, seed: int, length: int) -> tuple[int, int, list[Sentence]]:
    """Return a replacement, insertion, deletion, split or join, determined by the arguments."""
    rng = random.Random(f"{seed} {number}")
    removed_count, added_count = rng.choice([(1, 1), (1, 1), (0, 1), (1, 0), (1, 2), (2, 1)])
    start = rng.randrange(1, length - removed_count)
    new = [Sentence.from_forms(["Édit", str(number)], f"e{number}-{n}") for n in range(added_count)]
    return start, start + removed_count, new


def run_editor(path: Path, seed: int) -> None:
    """Edit continuously in a real window, also while saves are in progress."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application, rng = QApplication([]), random.Random(seed)
    window = build_window([files.register_plugin])
    document = (
        Document.open([path]) if path.exists() else Document.create_untitled(INITIAL_SENTENCES)
    )
    window.open_document(document)
    for number in count(1):
        document.splice_sentences("Edit", *generate_edit(number, seed, len(document)))
        print(number, flush=True)
        if document.path and rng.random() < 0.1:
            window.trigger_action("file.save")
        application.processEvents()


def kill_and_recover(directory: Path, seed: int) -> KillResult:
    """Run one round. For `seed` % 4: 0 has no file, and 2 and 3 change the file after the kill."""
    directory.mkdir()
    path = directory / "treebank.conllu"
    if seed % 4:
        write_file(path, INITIAL_SENTENCES)
    command = [sys.executable, "-m", "benchmarks.kills", "editor", str(path), str(seed)]
    with mock.patch.dict(os.environ, {HOME_VARIABLE: str(directory / "home")}):
        with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
            lines = [process.stdout.readline()]
            time.sleep(random.Random(seed).uniform(0, 0.3))
            process.kill()
            lines += process.stdout.readlines()
        acknowledged_count = max(int(line) for line in lines if line.endswith("\n"))
        allowed = compute_allowed_results(acknowledged_count, seed)
        is_changed_on_disk = seed % 4 >= 2
        if is_changed_on_disk:
            untouched = {s for s in allowed[0] if s.sent_id and s.sent_id[0] == "s"} & {*allowed[1]}
            write_file(path, apply_external_change(read_file(path).sentences, untouched))
            allowed = [apply_external_change(sentences, untouched) for sentences in allowed]
        is_intact = recover_sentences(path) in allowed
    return KillResult(
        acknowledged_count, is_intact, any(directory.glob(".*.tmp")), is_changed_on_disk
    )


def compute_allowed_results(acknowledged_count: int, seed: int) -> list[list[Sentence]]:
    """Return the treebank after the last acknowledged edit, and after the next one."""
    sentences, allowed = list(INITIAL_SENTENCES), []
    for number in range(1, acknowledged_count + 2):
        start, stop, new = generate_edit(number, seed, len(sentences))
        sentences[start:stop] = new
        if number >= acknowledged_count:
            allowed.append(list(sentences))
    return allowed


def apply_external_change(sentences: list[Sentence], untouched: set[Sentence]) -> list[Sentence]:
    """Insert two sentences at the top, and add a comment to a third of the `untouched` ones."""
    return EXTERNAL_PREFIX + [
        sentence.with_meta("external", "yes")
        if sentence in untouched and int(sentence.sent_id[1:]) % 3 == 0
        else sentence
        for sentence in sentences
    ]


def recover_sentences(path: Path) -> list[Sentence]:
    works = find_unsaved_work()
    if not path.exists():
        return works[0].new_sentences
    (file,) = Document.open([path]).files
    if not works:
        return file.sentences
    return list(merge_unsaved_work(works[0], file.disk_snapshot, file.sentences).sentences)


def main(round_count: int = 200) -> None:
    with tempfile.TemporaryDirectory() as directory:
        results = [
            kill_and_recover(Path(directory, str(seed)), seed) for seed in range(round_count)
        ]
    acknowledged_count, intact_count, save_count, changed_count = map(
        sum, zip(*results, strict=True)
    )
    print(describe_hardware())
    print_table(
        [
            "kills",
            "during a save",
            "file changed afterwards",
            "edits acknowledged",
            "kills with a wrong result",
        ],
        [[round_count, save_count, changed_count, acknowledged_count, round_count - intact_count]],
    )
    if failed_seeds := [seed for seed, result in enumerate(results) if not result.is_intact]:
        print("Seeds with a wrong result:", *failed_seeds)


if __name__ == "__main__":
    if sys.argv[1:2] == ["editor"]:
        run_editor(Path(sys.argv[2]), int(sys.argv[3]))
    else:
        main(*map(int, sys.argv[1:]))
