"""Recordings of spoken treebanks: time alignment, file lookup, decoding and playback."""
