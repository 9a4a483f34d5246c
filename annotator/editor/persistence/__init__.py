"""Saving, the crash journal, recovery, and merging changes on disk."""
