"""Small treebanks for the tests of documents and their files."""

from annotator.formats.conllu.writer import serialize
from annotator.treebank.sentence import Sentence


def make_sentence(name, lemma="_", upos="VERB"):
    return Sentence(
        f"# sent_id = {name}\n# text = Whales sing\n"
        f"1\tWhales\t{lemma}\tNOUN\t_\t_\t2\tnsubj\t_\t_\n"
        f"2\tsing\t_\t{upos}\t_\t_\t0\troot\t_\t_\n\n"
    )


def make_sentences(names):
    return [make_sentence(name) for name in names]


def write_sentences(path, content):
    path.write_bytes(serialize(content).encode())
    return path


def join_ids(content):
    return "".join(each.sent_id for each in content)
