"""The manual edits that the window also makes. Each returns a new sentence."""

from annotator.treebank.edits.cell_edits import (
    attach,
    detach,
    set_cell,
    set_cells,
    set_feature,
    set_flag,
    set_meta,
    set_misc,
    set_note,
    set_space_after,
)
from annotator.treebank.edits.graph_edits import (
    add_edge,
    change_edge,
    copy_tree_to_graph,
    delete_empty_node,
    insert_empty_node,
    remove_edge,
)
from annotator.treebank.edits.recording import record
from annotator.treebank.edits.sentence_edits import merge_sentences, split_sentence
from annotator.treebank.edits.word_edits import (
    delete_word,
    dissolve_multiword,
    insert_word,
    make_multiword,
    merge_words,
    split_word,
)
from annotator.treebank.enhanced import Edge
from annotator.treebank.provenance import accept, pin, release, strip_marks, treat_as_parser_output

__all__ = [
    "Edge",
    "accept",
    "add_edge",
    "attach",
    "change_edge",
    "copy_tree_to_graph",
    "delete_empty_node",
    "delete_word",
    "detach",
    "dissolve_multiword",
    "insert_empty_node",
    "insert_word",
    "make_multiword",
    "merge_sentences",
    "merge_words",
    "pin",
    "record",
    "release",
    "remove_edge",
    "set_cell",
    "set_cells",
    "set_feature",
    "set_flag",
    "set_meta",
    "set_misc",
    "set_note",
    "set_space_after",
    "split_sentence",
    "split_word",
    "strip_marks",
    "treat_as_parser_output",
]
