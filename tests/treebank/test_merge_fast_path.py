import random

from annotator.treebank import provenance
from annotator.treebank.merge import sentence as general
from annotator.treebank.merge.fast_path import merge_changed_lines
from tests.scoring.builders import WHALES, mark_as_parsed

VALUES = {
    "head": "_012345",
    "deprel": ["_", "root", "obj", "nmod"],
    "upos": ["_", "X", "NOUN"],
    "lemma": "_ab",
    "deps": ["_", "2:obj", "1:dep"],
}


def edit_randomly(sentence, rng):
    words = list(WHALES.words if rng.random() < 0.3 else sentence.words)
    for _ in range(rng.randint(0, 3)):
        index, column = rng.randrange(len(words)), rng.choice(list(VALUES))
        words[index] = words[index].with_cells(**{column: rng.choice(VALUES[column])})
    return sentence.with_words(words)


def test_fast_path_gives_the_result_of_the_general_merge(monkeypatch):
    monkeypatch.setattr(general, "merge_changed_lines", lambda *_: None)
    rng, result_types = random.Random(0), []
    accepted = provenance.accept(WHALES, "lead")
    bases = WHALES, accepted, mark_as_parsed(WHALES), provenance.clear_annotation(WHALES)
    for _ in range(1000):
        base = rng.choice(bases)
        sides = [edit_randomly(base, rng) for _ in range(2)]
        if rng.random() < 0.7:
            visible = rng.choice([None, ()])
            sides = [provenance.accept(side, rng.choice(["a", "b", ""]), visible) for side in sides]
        if len({base, *sides}) == 3 and (result := merge_changed_lines(base, *sides)):
            assert result == general.merge_sentence(base, *sides)
            result_types.append(type(result))
    assert min(map(result_types.count, set(result_types))) > 50
    assert len(set(result_types)) == 2
