"""Suggestions from the lexicon, the Lexicon panel and batch repairs."""
