"""Three simulated annotators and a changing master go through two rounds and lose nothing.

Every edit writes a unique value. It must end up in the master, in a cell or in an open conflict,
on a word with the form that it was set on, unless somebody who saw it overwrote it.
"""

import random
import re
from itertools import count

import pytest

import annotator
from annotator.formats.conllu.reader import read_file
from annotator.teamwork.conflicts import read_versions
from annotator.treebank import provenance
from annotator.treebank.edits import cell_edits, sentence_edits, word_edits
from annotator.treebank.merge.conflicts import has_conflict
from tests.scoring.builders import build_flat_tree, mark_as_parsed, write_sentences
from tests.teamwork.git_repository import create_clone, create_remote, sync_file

NAMES = "ann", "bob", "cat"
VALUE = re.compile(r"v\d+v")


def find_values(sentences):
    return set(VALUE.findall("".join(sentence.source for sentence in sentences)))


class Simulation:
    def __init__(self, seed):
        self.rng, self._numbers = random.Random(seed), count()
        self.expected = {}
        """For each value, the number in the form of its word; None for a comment."""

    def create_master(self):
        sentences = []
        for number in range(10):
            forms = [f"{self._create_stem()}{next(self._numbers)}" for _ in range(5)]
            sentence = build_flat_tree(" ".join(forms), f"s{number}")
            sentences.append(mark_as_parsed(sentence) if self.rng.random() < 0.5 else sentence)
        return sentences

    def _create_stem(self):
        return "".join(self.rng.choices("abcdefgh", k=5))

    def edit_file(self, path, name, edit_count):
        sentences = read_file(path).sentences
        for _ in range(edit_count):
            index = self.rng.randrange(len(sentences))
            old = sentences[index : index + 2]
            if not any(map(has_conflict, old)):
                new, replaced_count = self._edit_sentences(old)
                for value in find_values(old[:replaced_count]) - find_values(new):
                    self.expected.pop(value, None)
                sentences[index : index + replaced_count] = [
                    provenance.accept(s, name) for s in new
                ]
        write_sentences(path, *sentences)

    def _edit_sentences(self, sentences):
        """Return the new sentences, and the number of `sentences` that they replace."""
        rng, sentence = self.rng, sentences[0]
        word, value = rng.randint(1, len(sentence.words)), f"v{next(self._numbers)}v"
        form = sentence.forms[word - 1]
        kinds = ["lemma", "xpos", "arc", "gloss", "comment"] * 3 + [
            "split",
            "join",
            "retype",
            "add",
        ]
        match rng.choice(kinds):
            case "split" if word > 1:
                return list(sentence_edits.split_sentence(sentence, word)), 1
            case "join" if len(sentences) > 1:
                return [sentence_edits.merge_sentences(*sentences)], 2
            case "retype":
                return [cell_edits.set_cell(sentence, word, "form", f"z{form[1:]}")], 1
            case "add":
                added = word_edits.insert_word(sentence, word, f"new{next(self._numbers)}")
                return [cell_edits.attach(added, word + 1, word, "dep")], 1
            case "arc" if sentence.heads[word - 1]:
                root = sentence.heads.index(0) + 1
                edited = cell_edits.attach(sentence, word, root, value)
            case "gloss":
                edited = cell_edits.set_misc(sentence, word, "Gloss", value)
            case "comment":
                self.expected[value] = None
                return [sentence.with_meta("text_fr", value)], 1
            case kind:
                edited = cell_edits.set_cell(
                    sentence, word, "xpos" if kind == "xpos" else "lemma", value
                )
        self.expected[value] = re.sub(r"\D", "", form)
        return [edited], 1

    def assert_nothing_is_lost(self, path):
        sentences = [
            sentence
            for stored in read_file(path).sentences
            for version in read_versions(stored)
            for sentence in version.sentences
        ]
        found = {(value, None) for value in find_values(sentences)} | {
            (value, re.sub(r"\D", "", word.form))
            for sentence in sentences
            for word in sentence.words
            for value in VALUE.findall("\t".join(word[2:10]))
        }
        assert set(self.expected.items()) - found == set()


@pytest.mark.parametrize("seed", range(15))
def test_two_rounds_by_files(tmp_path, seed):
    simulation = Simulation(seed)
    master = write_sentences(tmp_path / "master.conllu", *simulation.create_master())
    for directory in (tmp_path / "round1", tmp_path / "round2"):
        annotator.assign(master, NAMES, directory, overlap=50)
        for _ in range(3):
            for name in simulation.rng.sample(NAMES, 2):
                simulation.edit_file(directory / f"{name}.conllu", name, 3)
            simulation.edit_file(master, "lead", 1)
            annotator.collect(directory, master)
            simulation.assert_nothing_is_lost(master)
        assert annotator.collect(directory, master).changed_count == 0
    assert len(simulation.expected) > 10


def test_two_rounds_through_git(tmp_path):
    simulation, remote = Simulation(0), create_remote(tmp_path)
    master = create_clone(remote, "lead") / "master.conllu"
    sync_file(write_sentences(master, *simulation.create_master()))
    clones = {name: create_clone(remote, name) for name in NAMES}
    for round_name in ("round1", "round2"):
        annotator.assign(master, NAMES, master.parent / round_name, overlap=50)
        sync_file(master)
        for clone in clones.values():
            sync_file(clone / master.name)
        simulation.edit_file(master, "lead", 2)
        for name, clone in clones.items():
            simulation.edit_file(copy := clone / round_name / f"{name}.conllu", name, 6)
            assert sync_file(copy).is_pushed
        sync_file(master)
        annotator.collect(master.parent / round_name, master)
        assert sync_file(master).is_pushed
    sync_file(clones["ann"] / master.name)
    simulation.assert_nothing_is_lost(clones["ann"] / master.name)
    assert len(simulation.expected) > 10
