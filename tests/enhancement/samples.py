"""Model-labelled sentences for the tests of enhanced graphs."""

from annotator.treebank.sentence import Row, Sentence


def build_sentence(words, sent_id="s"):
    """Build a sentence from `form/UPOS/head/deprel[/deps[/feats]]` items."""
    rows = []
    for number, item in enumerate(words.split(), 1):
        form, upos, head, deprel, deps, feats = [*item.split("/"), "_", "_"][:6]
        rows.append(Row(str(number), form, form.lower(), upos, "_", feats, head, deprel, deps))
    text = " ".join(row.form for row in rows)
    return Sentence.from_rows(rows, [f"# sent_id = {sent_id}", f"# text = {text}"])


def list_deps(sentence):
    return [word.deps for word in sentence.words]


COORDINATION = build_sentence(
    "We/PRON/2/nsubj sing/VERB/0/root and/CCONJ/4/cc dance/VERB/2/conj "
    "in/ADP/6/case halls/NOUN/4/obl"
)
COORDINATION_DEPS = ["2:nsubj|4:nsubj", "0:root", "4:cc", "2:conj:and", "6:case", "4:obl:in"]
CONTROL = build_sentence("They/PRON/2/nsubj want/VERB/0/root to/PART/4/mark swim/VERB/2/xcomp")
RELATIVE_CLAUSE = build_sentence(
    "Otters/NOUN/0/root that/PRON/3/nsubj/_/PronType=Rel swim/VERB/1/acl:relcl"
)


def build_unmarked_convention(count):
    """Graphs of a project that shares subjects and writes no case markers."""
    return [
        build_sentence(
            f"Birds{n}/NOUN/2/nsubj/2:nsubj|4:nsubj fly/VERB/0/root/0:root and/CCONJ/4/cc/4:cc "
            "rest/VERB/2/conj/2:conj in/ADP/6/case/6:case trees/NOUN/4/obl/4:obl",
            f"convention-{n}",
        )
        for n in range(count)
    ]


UNMARKED_DEPS = ["2:nsubj|4:nsubj", "0:root", "4:cc", "2:conj", "6:case", "4:obl"]
