"""Small sentences for the tests of search and checks."""

from annotator.treebank.sentence import Row, Sentence


def make_sentence(words, sent_id="s1", comments=()):
    """From words written `form/UPOS/head/label[/FEATS[/lemma]]`, with spaces between them."""
    rows = []
    for number, word in enumerate(words.split(), 1):
        form, upos, head, deprel, *rest = word.split("/")
        feats, lemma = [*rest, *["_", form.lower()][len(rest) :]]
        rows.append(Row(str(number), form, lemma, upos, "_", feats, head, deprel))
    text = " ".join(row.form for row in rows)
    return Sentence.from_rows(rows, [f"# sent_id = {sent_id}", f"# text = {text}", *comments])


WHALES = make_sentence(
    "Scientists/NOUN/2/nsubj/Number=Plur count/VERB/0/root/Tense=Pres "
    "whales/NOUN/2/obj/Number=Plur from/ADP/5/case space/NOUN/2/obl/Number=Sing ./PUNCT/2/punct",
    "whales",
)
HEARING = make_sentence(
    "A/DET/2/det/PronType=Art hearing/NOUN/4/nsubj:pass/Number=Sing is/AUX/4/aux:pass/_/be "
    "scheduled/VERB/0/root on/ADP/6/case whales/NOUN/2/nmod/Number=Plur",
    "hearing",
)
GAPPING = Sentence(
    """# sent_id = gapping
# text = Sue likes tea and Bob coffee
1\tSue\tSue\tPROPN\t_\t_\t2\tnsubj\t2:nsubj\t_
2\tlikes\tlike\tVERB\t_\t_\t0\troot\t0:root\t_
3\ttea\ttea\tNOUN\t_\t_\t2\tobj\t2:obj\t_
4\tand\tand\tCCONJ\t_\t_\t5\tcc\t5.1:cc\t_
5\tBob\tBob\tPROPN\t_\t_\t2\tconj\t5.1:nsubj\t_
5.1\tlikes\tlike\tVERB\t_\t_\t_\t_\t2:conj\t_
6\tcoffee\tcoffee\tNOUN\t_\t_\t5\torphan\t5.1:obj\t_
"""
)
