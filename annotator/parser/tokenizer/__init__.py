"""Raw text to sentences: learned tokenizers, a rule-based fallback and language identification."""
