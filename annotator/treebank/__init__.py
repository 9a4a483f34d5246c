"""The data model: sentences, tree properties, provenance, edits and three-way merge."""
