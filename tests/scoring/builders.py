"""Builders for small annotations."""

from pathlib import Path

from annotator.formats.conllu.writer import write_file
from annotator.scoring.annotation import Annotation
from annotator.treebank import provenance
from annotator.treebank.sentence import Row, Sentence

CASES = Path(__file__).parents[1] / "teamwork" / "cases"


def build_tree(words, sent_id=None, **meta):
    """Build a sentence from `form/head/deprel` or `form/head/deprel/upos` items."""
    rows = []
    for number, word in enumerate(words.split(), 1):
        form, head, deprel, upos = [*word.split("/"), "_", "_", "_"][:4]
        rows.append(Row(str(number), form, head=head, deprel=deprel, upos=upos))
    meta = {"sent_id": sent_id, **meta}
    return Sentence.from_rows(rows, [f"# {key} = {value}" for key, value in meta.items() if value])


def build_flat_tree(text, sent_id=None, label="dep"):
    """Build a sentence in which every word depends on the first."""
    first, *rest = text.split()
    return build_tree(
        " ".join([f"{first}/0/root", *(f"{form}/1/{label}" for form in rest)]), sent_id
    )


def mark_as_parsed(sentence):
    """Mark `sentence` as unaccepted output of this program's parser."""
    return provenance.treat_as_parser_output(sentence, provenance.OWN_PREFIX + "test")


def build_annotation(name, *sentences):
    return Annotation(name, sentences)


def write_sentences(path, *sentences):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_file(path, sentences)
    return path


def count_omissions(notes):
    return {key: omission.sentence_count for key, omission in notes.omissions.items()}


LECTURE = build_tree("She/2/nsubj saw/0/root the/5/det video/5/nn lecture/2/obj", "lecture")
LECTURE_PREDICTED = build_tree(
    "She/2/nsubj saw/0/root the/4/det video/5/nsubj lecture/2/ccomp", "lecture"
)
WHALES = build_tree(
    "Scientists/2/nsubj/NOUN count/0/root/VERB whales/2/obj/NOUN from/5/case/ADP "
    "space/2/obl/NOUN ./2/punct/PUNCT",
    "whales",
)
SPACE_WHALES = build_tree(
    "Scientists/2/nsubj/NOUN count/0/root/VERB whales/2/obj/NOUN from/5/case/ADP "
    "space/3/nmod/NOUN ./2/punct/PUNCT",
    "whales",
)
