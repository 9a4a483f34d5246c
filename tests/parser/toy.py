"""A made-up language small enough to learn in seconds, with a few crossing arcs."""

import random

from annotator.treebank.sentence import Sentence

NOUNS = ("otter", "heron", "badger", "kettle", "lantern", "pebble", "walnut", "ferry")
VERBS = ("nudge", "admire", "chase", "polish", "trade")
ADJECTIVES = ("damp", "tiny", "bold", "rusty")


def make_toy_treebank(count, seed=0):
    generator = random.Random(seed)
    return [_make_sentence(generator, f"toy{seed}-{number}") for number in range(1, count + 1)]


def _make_sentence(generator, sent_id):
    words = []  # name, form, lemma, upos, feats, name of the head, label

    def add_phrase(name, head, label):
        words.append((None, "the", "the", "DET", "_", name, "det"))
        if generator.random() < 0.4:
            adjective = generator.choice(ADJECTIVES)
            words.append((None, adjective, adjective, "ADJ", "_", name, "amod"))
        noun = generator.choice(NOUNS)
        ending, number = generator.choice((("", "Sing"), ("s", "Plur")))
        words.append((name, noun + ending, noun, "NOUN", f"Number={number}", head, label))

    add_phrase("subject", "verb", "nsubj")
    verb = generator.choice(VERBS)
    words.append(("verb", verb + "d", verb, "VERB", "Tense=Past", "root", "root"))
    if generator.random() < 0.7:
        add_phrase("object", "verb", "obj")
    if generator.random() < 0.3:
        words.append((None, "alone", "alone", "ADJ", "_", "subject", "acl"))
    words.append((None, ".", ".", "PUNCT", "_", "verb", "punct"))
    numbers = {"root": 0} | {word[0]: number for number, word in enumerate(words, 1)}
    lines = [f"# sent_id = {sent_id}", "# text = " + " ".join(word[1] for word in words)]
    lines += [
        f"{number}\t{form}\t{lemma}\t{upos}\t_\t{feats}\t{numbers[head]}\t{label}\t_\t_"
        for number, (_, form, lemma, upos, feats, head, label) in enumerate(words, 1)
    ]
    return Sentence("\n".join(lines) + "\n\n")
