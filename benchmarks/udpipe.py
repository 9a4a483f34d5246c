"""UDPipe 1, the peer for the parser: trained with its defaults and run on gold words."""

from collections.abc import Iterable
from pathlib import Path

from ufal import udpipe

from annotator.formats.conllu.reader import read_text
from annotator.formats.conllu.writer import serialize
from annotator.treebank import provenance
from annotator.treebank.sentence import Sentence


def train(sentences: Iterable[Sentence], model: Path) -> None:
    """Train its tagger and parser. Its tokenizer is left out, which only shortens its time."""
    reader, error = udpipe.InputFormat.newConlluInputFormat(), udpipe.ProcessingError()
    reader.setText(serialize(sentences))
    theirs, one = udpipe.Sentences(), udpipe.Sentence()
    while reader.nextSentence(one, error):
        theirs.append(one)
        one = udpipe.Sentence()
    trainer = udpipe.Trainer
    options = (trainer.NONE, trainer.DEFAULT, trainer.DEFAULT)
    trained = trainer.train("morphodita_parsito", theirs, udpipe.Sentences(), *options, error)
    if error.occurred():
        raise RuntimeError(error.message)
    model.write_bytes(trained)


def parse_text(model: Path, conllu: str) -> str:
    loaded = udpipe.Model.load(str(model))
    default = udpipe.Pipeline.DEFAULT
    return udpipe.Pipeline(loaded, "conllu", default, default, "conllu").process(conllu)


def parse(model: Path, sentences: Iterable[Sentence]) -> list[Sentence]:
    """Its tags and trees for the sentences' words."""
    words = serialize(map(provenance.clear_annotation, sentences))
    return list(read_text(parse_text(model, words)).sentences)
