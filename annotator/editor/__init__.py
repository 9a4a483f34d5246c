"""The editing state without Qt: the document, its persistence, and parser assistance."""
