"""Every kind of edit with random arguments, for the property tests."""

from annotator.treebank import enhanced
from annotator.treebank.edits import cell_edits, graph_edits, sentence_edits, word_edits
from annotator.treebank.errors import EditRefused

FORMS = ["a", "bc", ",", "#", "1 000", "é", "_"]
LABELS = ["obj", "obl", "nmod:poss", "conj"]
VALUES = {
    "form": FORMS,
    "lemma": [*FORMS, ""],
    "upos": ["NOUN", "VERB", ""],
    "xpos": ["NN", ""],
    "feats": ["NumType=Card|Number=Sing", "Case=Nom,Acc", ""],
    "deprel": LABELS,
    "misc": ["SpaceAfter=No", "Gloss=x", ""],
}


def apply_random_edit(sentence, rng, may_cut_graph=True):
    """The sentence after one random edit, or as it was if the edit is refused."""
    word_count = len(sentence.words)
    word, other = rng.randint(1, word_count), rng.randint(0, word_count)
    node, target = rng.choice(sentence.rows).id, rng.choice(sentence.rows).id
    name, label, form = rng.choice(list(VALUES)), rng.choice(LABELS), rng.choice(FORMS)
    edge = rng.choice(enhanced.get_edges(sentence) or [enhanced.Edge("0", "1", "none")])
    last, forms = word + rng.randint(1, 2), rng.choices(FORMS, k=rng.randint(2, 3))
    choices = [
        lambda: cell_edits.attach(sentence, word, other),
        lambda: cell_edits.attach(sentence, word, other, label),
        lambda: cell_edits.set_cell(sentence, node, name, rng.choice(VALUES[name])),
        lambda: cell_edits.set_cell(sentence, word, name, rng.choice(VALUES[name])),
        lambda: cell_edits.set_space_after(sentence, node, rng.random() < 0.5),
        lambda: cell_edits.set_note(sentence, form),
        lambda: word_edits.split_word(sentence, word, forms, rng.random() < 0.5),
        lambda: word_edits.merge_words(sentence, word, last, rng.choice([None, form])),
        lambda: word_edits.insert_word(sentence, other, form),
        lambda: word_edits.delete_word(sentence, word),
        lambda: word_edits.make_multiword(sentence, word, last, rng.choice([None, form])),
        lambda: word_edits.dissolve_multiword(sentence, word),
        lambda: rng.choice(sentence_edits.split_sentence(sentence, word)),
        lambda: sentence_edits.merge_sentences(
            *sentence_edits.split_sentence(sentence, word)[::-1]
        ),
        lambda: graph_edits.insert_empty_node(sentence, rng.choice([node, 0]), form),
        lambda: graph_edits.delete_empty_node(sentence, node),
    ]
    if may_cut_graph:
        choices += [
            lambda: cell_edits.detach(sentence, word),
            lambda: graph_edits.add_edge(sentence, node, target, label),
            lambda: graph_edits.remove_edge(sentence, edge),
            lambda: graph_edits.change_edge(sentence, edge, head=target),
        ]
    try:
        return rng.choice(choices)()
    except EditRefused:
        return sentence
