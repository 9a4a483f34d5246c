"""Editing outside the diagram: table, source, comments, notes, tokens and sentences."""
