"""Read and write treebank files. `registry` lists the formats and detects them by content."""
