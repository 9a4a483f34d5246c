"""The CoNLL-U reader and writer, which also cover CoNLL-U Plus and ten-column CoNLL-X."""
