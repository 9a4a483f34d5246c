"""Playback of the recordings of spoken treebanks."""
