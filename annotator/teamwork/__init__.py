"""Partitioning, collecting, adjudicating and grading, as pure functions of sentences."""
