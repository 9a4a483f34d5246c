"""Input size limits. Each is far above the sizes in published treebanks."""

MAX_FILE_BYTES = 2_000_000_000
MAX_LINE_CHARACTERS = 1_000_000
MAX_SENTENCE_LINES = 10_000
