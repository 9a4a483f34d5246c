"""The open document: sentences, keys, undo history and the blind view."""
