"""Read, edit, parse, score, search, audit and draw dependency treebanks.

Every command and worker process imports this module, so all of its imports are lazy. The API
loads torch only to parse or train, and Qt only for a PNG or PDF.
"""

lazy from annotator.api import Sentence, edit
lazy from annotator.api.drawing import draw
lazy from annotator.api.enhancement import enhance
lazy from annotator.api.files import convert, merge, release
lazy from annotator.api.parsing import load_model, parse, parse_text
lazy from annotator.api.scoring import agree, evaluate
lazy from annotator.api.teamwork import adjudicate, assign, collect, grade
lazy from annotator.api.tokenlist import from_tokenlist, to_tokenlist
lazy from annotator.api.training import trace, train
lazy from annotator.api.treebank import Treebank, read, read_text
lazy from annotator.runtime.errors import InputError
lazy from annotator.treebank.errors import EditRefused

__all__ = [
    "EditRefused",
    "InputError",
    "Sentence",
    "Treebank",
    "adjudicate",
    "agree",
    "assign",
    "collect",
    "convert",
    "draw",
    "edit",
    "enhance",
    "evaluate",
    "from_tokenlist",
    "grade",
    "load_model",
    "merge",
    "parse",
    "parse_text",
    "read",
    "read_text",
    "release",
    "to_tokenlist",
    "trace",
    "train",
]
