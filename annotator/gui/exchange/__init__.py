"""Exchanging a treebank with others: merging an edited copy, and releasing."""
