"""Sentence fixtures and builders for the diagram tests."""

from pathlib import Path

from annotator.treebank import provenance
from annotator.treebank.sentence import Row, Sentence


def build_tree(text):
    """Build a sentence from `form/head/deprel/upos/deps` words. Trailing fields are optional."""
    columns = ("form", "head", "deprel", "upos", "deps")
    rows = [
        Row(str(number), "_").with_cells(**dict(zip(columns, word.split("/"), strict=False)))
        for number, word in enumerate(text.split(), 1)
    ]
    comments = ["# sent_id = s1", "# text = " + " ".join(row.form for row in rows)]
    return Sentence.from_rows(rows, comments)


def mark_as_predicted(sentence):
    cells = [{"head": w.head, "deprel": w.deprel, "upos": w.upos} for w in sentence.words]
    return provenance.apply_parse(provenance.clear_annotation(sentence), cells, "test")


WHALES = build_tree(
    "Scientists/2/nsubj/NOUN count/0/root/VERB whales/2/obj/NOUN from/5/case/ADP space/2/obl/NOUN"
)
NON_PROJECTIVE = build_tree("A/2/det hearing/3/nsubj began/0/root on/5/case taxes/2/nmod")
HEBREW = build_tree("הילד/2/nsubj קרא/0/root (/4/punct ספר/2/obj )/4/punct")
GAPPED = Sentence(
    "# sent_id = gap\n# text = Sue likes tea, Al coffee\n"
    "1\tSue\tSue\tPROPN\t_\t_\t2\tnsubj\t2:nsubj\t_\n"
    "2\tlikes\tlike\tVERB\t_\t_\t0\troot\t0:root\t_\n"
    "3\ttea\ttea\tNOUN\t_\t_\t2\tobj\t2:obj\tSpaceAfter=No\n"
    "4\t,\t,\tPUNCT\t_\t_\t5\tpunct\t5.1:punct\t_\n"
    "5\tAl\tAl\tPROPN\t_\t_\t2\tconj\t5.1:nsubj\t_\n"
    "5.1\tlikes\tlike\tVERB\t_\t_\t_\t_\t2:conj\t_\n"
    "6\tcoffee\tcoffee\tNOUN\t_\t_\t5\torphan\t5.1:obj\t_\n"
)
CONTRACTED = Sentence(
    "# text = I don't\n"
    "1\tI\t_\tPRON\t_\t_\t2\tnsubj\t_\tGloss=1SG\n"
    "2-3\tdon't\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "2\tdo\t_\tAUX\t_\t_\t0\troot\t_\t_\n"
    "3\tn't\t_\tPART\t_\t_\t2\tadvmod\t_\t_\n"
)
MARKUP = ["<b>", "&", "%", "\\", "a_b", "#", "{", "$x^2$", "~", "[1]", "--", "</text>"]
MARKED_UP = Sentence.from_rows(
    Row(str(number), form).with_cells(head=str(number - 1), deprel=form, upos=form)
    for number, form in enumerate(MARKUP, 1)
)
GLOSSED = Sentence(
    "# sent_id = glossed\n# text = tamaku nilia\n"
    "1\ttamaku\ttama\tNOUN\t_\t_\t2\tnsubj\t_\tMGloss=dog-PL|MSeg=tama-ku|RX=N\n"
    "2\tnilia\tli\tVERB\t_\t_\t0\troot\t_\tMGloss=3PL- sleep -PST.REMOTE|MSeg=ni-li-a\n"
)
LATIN_RUN = Sentence((Path(__file__).parent / "cases" / "rtl_latin_run.conllu").read_text("utf-8"))


def build_clauses(count):
    """Return a sentence of `count` coordinated six-word clauses. The first verb is word 3."""
    clauses = []
    for verb in range(3, 6 * count, 6):
        arc = "0/root" if verb == 3 else "3/conj"
        clauses.append(
            f"the/{verb - 1}/det/DET heron/{verb}/nsubj/NOUN watched/{arc}/VERB "
            f"some/{verb + 2}/det/DET otters/{verb}/obj/NOUN today/{verb}/advmod/ADV"
        )
    return build_tree(" ".join(clauses))
