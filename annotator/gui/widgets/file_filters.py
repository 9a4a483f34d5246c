"""Name filters for file dialogs."""

from annotator.formats.conllu.reader import SUFFIXES

TREEBANK_FILTER = f"Treebanks ({' '.join(f'*{suffix}' for suffix in SUFFIXES)});;All files (*)"
