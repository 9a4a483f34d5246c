"""The sentence list and navigation."""
