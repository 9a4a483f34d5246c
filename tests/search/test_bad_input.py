"""Whatever is typed, the answer is a result or one clear message."""

import contextlib
import random
import re

from annotator.runtime.errors import InputError
from annotator.search.index import SearchIndex
from annotator.search.query import find_matches, parse_query
from annotator.search.rewriting import rewrite_sentences
from annotator.search.rule_parser import parse_rules
from annotator.treebank import tree
from annotator.treebank.sentence import Sentence
from tests.search.examples import HEARING, WHALES

REQUEST = (
    'pattern { e : V -[ 1 = obj | obl ]-> N ; V [ upos = VERB , ! Case , lemma = re"c.*" ] ; '
    "V << N ; f : V -> M ; length ( V , M ) < 4 } without { e >< f ; N . lemma = M . lemma }"
)
COMMANDS = (
    'commands { del_edge e ; add_edge g : M -[ 1 = nmod , 2 = e . 1 ]-> N ; N . Case = "Acc" ; '
    "add_node A :> N ; add_edge N -[ dep ]-> A ; unorder M ; insert M :< V ; del_node A ; "
    "shift_out V =[ ^ punct ]=> M ; del_feat g . 2 ; V . lemma = N . form [ 1 : ] + x }"
)
KEYS = ["N . Case / upos", "V # N # M", "e . length [ gap = 2 ]", "whether { N -> X }", "V <-> N"]
EXTRA = ["*", "meta", "->>", "1e999", "-1", "0.5", "head", "id", "deps", "E:obj", "X$", '""', "()"]


def mutate_text(rng, text):
    words = text.split()
    for _ in range(rng.randint(1, 2)):
        at = rng.randrange(len(words))
        is_name = re.fullmatch(r"\w+", words[at]) and rng.random() < 0.7
        pool = re.findall(r"\w+", REQUEST + COMMANDS) if is_name else text.split()
        words[at : at + 1] = [rng.choice(pool + EXTRA)] * rng.choice([0, 1, 1, 1])
    return " ".join(words)


def test_mutated_requests_keys_and_rules():
    rng = random.Random(0)
    corpus = SearchIndex([WHALES, Sentence("1\tunreadable\n"), Sentence.from_forms("ab"), HEARING])
    answered = 0
    for _ in range(200):
        with contextlib.suppress(InputError):
            list(find_matches(parse_query(mutate_text(rng, REQUEST), "grew"), corpus))
        with contextlib.suppress(InputError):
            find_matches(
                parse_query(REQUEST), corpus, [mutate_text(rng, rng.choice(KEYS))]
            ).groups()
        with contextlib.suppress(InputError):
            for outcome in rewrite_sentences(
                parse_rules(f"{REQUEST} {mutate_text(rng, COMMANDS)}"), corpus
            ):
                assert tree.is_tree(outcome.after.heads)
                answered += 1
    assert answered > 5
