from annotator.treebank import provenance
from annotator.treebank.sentence import Sentence

# Milliseconds. The first parse on a new machine compiles the decoders.
TIMEOUT_MS = 180_000


def clear_annotations(sentences):
    return [provenance.clear_annotation(sentence) for sentence in sentences]


def make_parsed_sentence(forms, heads, labels, sent_id="s1", name="toy"):
    """Return a sentence that is marked as the output of our parser."""
    cells = [
        {"head": str(h), "deprel": d, "upos": "X"}
        for h, d in zip(heads, labels.split(), strict=True)
    ]
    return provenance.apply_parse(Sentence.from_forms(forms.split(), sent_id), cells, name)


def make_misparsed_sentence(sent_id="s1"):
    """Both nouns and the second article have wrong heads; see GOLD_HEADS."""
    return make_parsed_sentence(
        "the otter chased the heron .", [2, 5, 0, 2, 3, 3], "det amod root det nsubj punct", sent_id
    )


GOLD_HEADS = (2, 3, 0, 5, 3, 3)
