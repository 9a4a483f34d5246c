"""Sample sentences, and the official validator as a test oracle."""

import io
from functools import cache

from udtools.validator import Validator

from annotator.formats.conllu.writer import serialize
from annotator.treebank.sentence import Sentence


def parse_conllu(text):
    """Parse `text`, whose cells are separated by spaces. Missing trailing cells are `_`."""
    lines = []
    for line in map(str.strip, text.strip().split("\n")):
        cells = line.split()
        lines.append(line if line[0] == "#" else "\t".join(cells + ["_"] * (10 - len(cells))))
    return Sentence("\n".join(lines))


def join_column(sentence, name):
    """Return the cells of column `name`, separated by spaces."""
    return " ".join(getattr(row, name) for row in sentence.rows)


@cache
def _get_validator():
    return Validator(level=2, output=None, check_coref=True)


def get_validator_errors(*sentences):
    """Return the official validator's errors at level 2, with coreference checks."""
    state = _get_validator().validate_file_handle(io.StringIO(serialize(sentences)))
    return [str(incident) for incident in state.error_tracker if incident.is_error()]


WHALES = parse_conllu("""
    # sent_id = whales
    # text = Scientists count whales from space.
    1 Scientists scientist NOUN NNS Number=Plur 2 nsubj 2:nsubj
    2 count count VERB VBP Mood=Ind|Tense=Pres 0 root 0:root
    3 whales whale NOUN NNS Number=Plur 2 obj 2:obj
    4 from from ADP IN _ 5 case 5:case
    5 space space NOUN NN Number=Sing 2 obl 2:obl:from SpaceAfter=No
    6 . . PUNCT . _ 2 punct 2:punct
""")

CONTRACTED = parse_conllu("""
    # newpar
    # sent_id = contracted
    # text = We don't sing and dance, they can't.
    1 We we PRON _ Number=Plur 4 nsubj 4:nsubj|6:nsubj
    2-3 don't
    2 do do AUX _ Mood=Ind 4 aux 4:aux
    3 n't not PART _ _ 4 advmod 4:advmod
    4 sing sing VERB _ _ 0 root 0:root
    5 and and CCONJ _ _ 6 cc 6:cc
    6 dance dance VERB _ _ 4 conj 4:conj:and SpaceAfter=No
    7 , , PUNCT _ _ 9 punct 10.1:punct
    8 they they PRON _ _ 9 nsubj 10.1:nsubj
    9-10 can't _ _ _ _ _ _ _ SpaceAfter=No
    9 ca can AUX _ _ 4 parataxis 10.1:aux
    10 n't not PART _ _ 9 advmod 10.1:advmod
    10.1 sing sing VERB _ _ _ _ 4:parataxis CopyOf=4
    11 . . PUNCT _ _ 4 punct 4:punct
""")

SPANISH = parse_conllu("""
    # sent_id = spanish
    # text = Dámelo antes del mediodía
    1-3 Dámelo
    1 Da dar VERB _ Mood=Imp 0 root
    2 me yo PRON _ _ 1 iobj
    3 lo él PRON _ _ 1 obj
    4 antes antes ADV _ _ 1 advmod
    5-6 del
    5 de de ADP _ _ 7 case
    6 el el DET _ _ 7 det
    7 mediodía mediodía NOUN _ _ 4 obl
""")

COREFERENCE = parse_conllu("""
    # newdoc id = d
    # global.Entity = eid-etype-head-other
    # sent_id = coreference
    # text = Her old boat sank it seems near the pier
    1 Her her PRON _ _ 3 nmod _ Entity=(e1-object-3(e2-person-1)
    2 old old ADJ _ _ 3 amod
    3 boat boat NOUN _ _ 4 nsubj _ Entity=e1)
    4 sank sink VERB _ _ 0 root _ Entity=(e4[1/2]-event-1)
    5 it it PRON _ _ 6 nsubj _ Entity=(e1-object-2
    6 seems seem VERB _ _ 4 parataxis _ Entity=e1)
    7 near near ADP _ _ 9 case
    8 the the DET _ _ 9 det _ Bridge=e1<e3|Entity=(e4[2/2]-event-1(e3-place-2
    9 pier pier NOUN _ _ 4 obl _ Entity=e3)e4[2/2])
""")

PLUS = Sentence(
    "# global.columns = ID FORM HEAD DEPREL MISC DEMO:NE PARSEME:MWE\n"
    "# sent_id = plus\n"
    "# text = NewYork gave up\n"
    "1\tNewYork\t2\tnsubj\t_\tB-LOC\t*\n"
    "2\tgave\t0\troot\t_\tO\t1:VPC\n"
    "3\tup\t2\tcompound\t_\tO\t1\n"
)


def predict_cells(sentence, rng=None):
    """Return predicted cells: a chain of words, or a random tree if given `rng`."""
    order = list(range(1, len(sentence.words) + 1))
    if rng:
        rng.shuffle(order)
    heads = {order[0]: 0}
    for word in order[1:]:
        heads[word] = rng.choice(list(heads)) if rng else word - 1
    return [
        {"head": str(head), "deprel": "dep" if head else "root", "upos": "X", "lemma": "guess"}
        for _, head in sorted(heads.items())
    ]
