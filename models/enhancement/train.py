"""Train the bundled enhancers: `python models/enhancement/train.py DATA_DIRECTORY`."""

import lzma
import re
import sys
from pathlib import Path

from annotator.enhancement.model import (
    UNIVERSAL,
    Enhancer,
    get_bundled_path,
    is_learnable,
    learn_offsets,
)
from annotator.treebank.sentence import Sentence

TREEBANKS = {
    "be": ["be_hse"],
    "cs": ["cs_cac", "cs_cltt"],
    "en": ["en_ewt"],
    "fi": ["fi_tdt"],
    "lt": ["lt_alksnis"],
    "lv": ["lv_lvtb"],
    "nl": ["nl_alpino", "nl_lassysmall"],
    "pl": ["pl_pud"],
    "pt": ["pt_porttinari"],
    "sk": ["sk_snk"],
    "sv": ["sv_talbanken"],
}
# These four write case markers as lemmas alone, which applies to a language without case too.
UNIVERSAL_TREEBANKS = ("en_ewt", "nl_lassysmall", "pt_porttinari", "sv_talbanken")
UNIVERSAL_SENTENCE_COUNT = 1200
LANGUAGE_SPECIFIC_SUBTYPE = re.compile(r":(?:xsubj|relsubj|relobj|unmarked)\b")


def read_training_sentences(directory: Path, treebank: str) -> list[Sentence]:
    if treebank == "en_ewt":
        content = (directory / "ud" / "en_ewt-ud-train.conllu").read_bytes()
    else:
        path = directory / "multilingual" / f"{treebank}-train.conllu.xz"
        content = lzma.decompress(path.read_bytes())
    return list(filter(is_learnable, map(Sentence, content.decode().strip().split("\n\n"))))


def train_bundled_models(directory: Path) -> None:
    pooled = []
    for treebank in UNIVERSAL_TREEBANKS:
        sentences = read_training_sentences(directory, treebank)
        sample = sentences[:: max(1, len(sentences) // UNIVERSAL_SENTENCE_COUNT)]
        pooled += [Sentence(LANGUAGE_SPECIFIC_SUBTYPE.sub("", each.source)) for each in sample]
    universal = learn_offsets(pooled, Enhancer(), learn_labels=False)
    get_bundled_path(UNIVERSAL).write_bytes(universal.serialize())
    for language, treebanks in TREEBANKS.items():
        sentences = [s for name in treebanks for s in read_training_sentences(directory, name)]
        get_bundled_path(language).write_bytes(learn_offsets(sentences, universal).serialize())


if __name__ == "__main__":
    train_bundled_models(Path(sys.argv[1]))
